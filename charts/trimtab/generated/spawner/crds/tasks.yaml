# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tasks.kelos.dev
spec:
  group: kelos.dev
  scope: Namespaced
  names: {kind: Task, plural: tasks, singular: task}
  # Both versions have one schema, so nothing is converted, and no write through one loses a field of the other.
  # The null makes kubectl apply drop the conversion webhook of Kelos.
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: &columns
        - {name: Type, type: string, jsonPath: ".spec['worker.type','type']"}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Branch, type: string, jsonPath: .spec.branch, priority: 1}
        - {name: Depends On, type: string, jsonPath: .spec.dependsOn, priority: 1}
        - {name: Cost, type: string, jsonPath: .status.usage.costUSD, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          type: object
          description: One run of a coding agent, as a Job.
          required: [spec]
          properties:
            spec:
              type: object
              required: [prompt]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: a Task's spec is immutable}
                - rule: has(self.workerPoolRef) || has(self.credentials) || (has(self.worker) && has(self.worker.credentials))
                  message: worker.credentials or credentials is needed
                - rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker) && has(self.worker.type) && self.worker.type != '')
                  message: worker.type or type is needed
                - rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
                  message: with worker, type and credentials belong inside it
                - rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
                  message: give agentConfigRef or agentConfigRefs, not both
              properties:
                prompt: {type: string, description: 'What the agent is to do. With dependsOn, a template over .Deps.'}
                branch:
                  type: string
                  description: The branch to check out or create, or refs/pull/N/head. One Task at a time has a branch of a Workspace.
                worker:
                  type: object
                  description: The agent and its pod. Each field that is set here wins over its namesake outside.
                  properties:
                    type:
                      type: string
                      enum: [claude-code, codex, gemini, opencode, cursor, '']
                      description: The coding agent.
                    credentials: &credentials
                      type: object
                      description: How the agent signs in to its model.
                      required: [type]
                      x-kubernetes-validations:
                        - rule: self.type == 'none' || has(self.secretRef)
                          message: secretRef is needed unless type is none
                      properties:
                        type: {type: string, enum: [api-key, oauth, none]}
                        secretRef:
                          type: object
                          description: Its key is the name of the agent's variable, such as ANTHROPIC_API_KEY.
                          required: [name]
                          properties: &name {name: {type: string, minLength: 1}}
                    model: &model {type: string, description: Empty for the agent's own default.}
                    effort: &effort {type: string, description: 'How hard the model thinks, in the words of that agent.'}
                    image: &image {type: string, description: In place of the operator's image for this type.}
                    workspaceRef: &workspace
                      type: object
                      description: The Workspace to clone.
                      required: [name]
                      properties: {name: {type: string}}
                    agentConfigRefs: &configs
                      type: array
                      minItems: 1
                      description: AgentConfigs with instructions, plugins and MCP servers, merged in this order.
                      items: {type: object, required: [name], properties: *name}
                    podOverrides: &overrides
                      type: object
                      description: Settings of the Task's pod.
                      properties:
                        labels:
                          type: object
                          description: For the Job and its pod. Those that trimtab sets win.
                          additionalProperties: {type: string}
                        resources:
                          type: object
                          description: Of the agent's container.
                          properties:
                            requests:
                              type: object
                              additionalProperties: &quantity
                                x-kubernetes-int-or-string: true
                                pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                            limits: {type: object, additionalProperties: *quantity}
                            claims:
                              type: array
                              items:
                                type: object
                                required: [name]
                                properties: {name: {type: string}, request: {type: string}}
                        activeDeadlineSeconds:
                          type: integer
                          format: int64
                          minimum: 1
                          description: The Task fails if its Job takes longer. Unset means six hours.
                        env:
                          type: array
                          description: More variables for the agent. Those that trimtab sets win.
                          items:
                            type: object
                            required: [name]
                            properties:
                              name: {type: string}
                              value: {type: string}
                              valueFrom:
                                type: object
                                properties:
                                  secretKeyRef: &key
                                    type: object
                                    required: [key]
                                    properties: {name: {type: string}, key: {type: string}, optional: {type: boolean}}
                                  configMapKeyRef: *key
                                  fieldRef:
                                    type: object
                                    required: [fieldPath]
                                    properties: {apiVersion: {type: string}, fieldPath: {type: string}}
                                  resourceFieldRef:
                                    type: object
                                    required: [resource]
                                    properties:
                                      containerName: {type: string}
                                      resource: {type: string}
                                      divisor: *quantity
                                  fileKeyRef:
                                    type: object
                                    required: [volumeName, path, key]
                                    properties:
                                      volumeName: {type: string}
                                      path: {type: string}
                                      key: {type: string}
                                      optional: {type: boolean}
                        nodeSelector: {type: object, additionalProperties: {type: string}}
                        serviceAccountName: {type: string}
                        imagePullSecrets: {type: array, items: {type: object, properties: {name: {type: string}}}}
                        # These grow with each release of Kubernetes, so the API server judges them when it sees the Job.
                        tolerations:
                          type: array
                          description: As in a pod.
                          items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                        affinity: {type: object, description: As in a pod., x-kubernetes-preserve-unknown-fields: true}
                        volumes:
                          type: array
                          description: As in a pod. The names workspace and kelos-* are trimtab's.
                          items: &named
                            type: object
                            required: [name]
                            properties: *name
                            x-kubernetes-preserve-unknown-fields: true
                        volumeMounts: {type: array, description: Of the agent's container., items: *named}
                        podSecurityContext:
                          type: object
                          description: The pod's securityContext.
                          x-kubernetes-preserve-unknown-fields: true
                        containerSecurityContext:
                          type: object
                          description: The securityContext of the agent's container.
                          x-kubernetes-preserve-unknown-fields: true
                        extraContainers:
                          type: array
                          description: They run beside the agent, and the Task ends only when they have.
                          maxItems: 8
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items: &container
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name:
                                type: string
                                minLength: 1
                                maxLength: 63
                                x-kubernetes-validations:
                                  - rule: >-
                                      !self.startsWith('kelos-') && !(self in ['git-clone', 'remote-setup', 'branch-setup',
                                      'workspace-files', 'plugin-setup', 'skills-install'])
                                    message: this name is kept for a container that trimtab adds
                        extraInitContainers:
                          type: array
                          description: They run after the clone, and before the agent.
                          maxItems: 8
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys: [name]
                          items: *container
                type:
                  type: string
                  enum: [claude-code, codex, gemini, opencode, cursor]
                  description: The coding agent, where there is no worker.
                credentials: *credentials
                model: *model
                effort: *effort
                image: *image
                workspaceRef: *workspace
                agentConfigRefs: *configs
                podOverrides: *overrides
                agentConfigRef:
                  type: object
                  description: The older form of agentConfigRefs, for one AgentConfig.
                  required: [name]
                  properties: {name: {type: string}}
                workerPoolRef:
                  type: object
                  description: Refused. It is here so that a stored object keeps it.
                  x-kubernetes-validations: [{rule: 'false', message: 'trimtab has no worker pools; use worker'}]
                  properties: {name: {type: string}}
                upstreamRepo:
                  type: string
                  description: The owner/repo that pull requests go to, where the Workspace is a fork.
                dependsOn: {type: array, description: Tasks that must succeed first., items: {type: string}}
                ttlSecondsAfterFinished:
                  type: integer
                  format: int32
                  minimum: 0
                  description: A finished Task is deleted after this long; only its Job, if it is cancelled or kept in Git. Unset keeps both.
                podFailurePolicy:
                  type: object
                  description: As in a Job. Unset, an agent that fails is not run again, and one that is evicted is, once.
                  required: [rules]
                  properties:
                    rules:
                      type: array
                      maxItems: 20
                      items:
                        type: object
                        required: [action]
                        properties:
                          action: {type: string, enum: [FailJob, Ignore, Count]}
                          onExitCodes:
                            type: object
                            required: [operator, values]
                            properties:
                              containerName: {type: string}
                              operator: {type: string, enum: [In, NotIn]}
                              values: {type: array, items: {type: integer, format: int32}}
                          onPodConditions:
                            type: array
                            items:
                              type: object
                              required: [type]
                              properties: {type: {type: string}, status: {type: string}}
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                phase: {type: string, description: 'Waiting, Pending, Running, Succeeded or Failed.'}
                turn: {type: string, description: 'On its branch: Waiting, Claimed or Held.'}
                started: {type: boolean, description: 'It may have a Job, and is never started again.'}
                restored: {type: boolean, description: It has come out of a backup.}
                blockedBy: {type: string, description: The TaskBudget in whose line it waits.}
                expired: {type: boolean, description: 'Its TTL has taken its Job, and has spared the Task.'}
                jobName: {type: string}
                podName: {type: string}
                startTime: {type: string, format: date-time}
                completionTime: {type: string, format: date-time}
                outputs: {type: array, description: The lines that the agent reported., items: {type: string}}
                results:
                  type: object
                  description: 'Those of the form key: value.'
                  additionalProperties: {type: string}
                usage:
                  type: object
                  description: What the agent says that it has spent.
                  properties:
                    costUSD:
                      x-kubernetes-int-or-string: true
                      pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                    inputTokens: {type: integer, format: int64, minimum: 0}
                    outputTokens: {type: integer, format: int64, minimum: 0}
                    unpricedTokens: {type: integer, format: int64, minimum: 0, description: 'Those that costUSD leaves out, as of an evicted pod.'}
                message: {type: string, description: The message of Ready.}
                observedGeneration: {type: integer, format: int64}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, maxLength: 316}
                      status: {type: string, enum: ['True', 'False', Unknown]}
                      reason: {type: string, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      additionalPrinterColumns: *columns
      schema: *schema
