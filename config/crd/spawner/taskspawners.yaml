apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taskspawners.kelos.dev
spec:
  group: kelos.dev
  scope: Namespaced
  names: {kind: TaskSpawner, plural: taskspawners, singular: taskspawner}
  # Both versions have one schema, so nothing is converted, and no write through one loses a field of the other.
  # The null makes kubectl apply drop the conversion webhook of Kelos.
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: &columns
        - {name: Workspace, type: string, jsonPath: ".spec.taskTemplate['worker.workspaceRef','workspaceRef'].name"}
        - {name: Suspend, type: boolean, jsonPath: .spec.suspend}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Active, type: integer, jsonPath: .status.activeTasks}
        - {name: Discovered, type: integer, jsonPath: .status.totalDiscovered}
        - {name: Tasks, type: integer, jsonPath: .status.totalTasksCreated}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema: &schema
        openAPIV3Schema:
          type: object
          description: Creates Tasks from issues, pull requests, a schedule or webhook deliveries.
          required: [spec]
          properties:
            spec:
              type: object
              required: [when, taskTemplate]
              x-kubernetes-validations:
                - rule: >-
                    has(self.taskTemplate.workspaceRef) || has(self.taskTemplate.workerPoolRef) ||
                    (has(self.taskTemplate.worker) && has(self.taskTemplate.worker.workspaceRef)) ||
                    !(has(self.when.githubIssues) || has(self.when.githubPullRequests) || has(self.when.githubWebhook) ||
                    has(self.when.linearWebhook))
                  message: a GitHub or Linear source needs taskTemplate.worker.workspaceRef or taskTemplate.workspaceRef
                - rule: >-
                    has(self.taskTemplate.workerPoolRef) || has(self.credentials) != (has(self.taskTemplate.credentials) ||
                    (has(self.taskTemplate.worker) && has(self.taskTemplate.worker.credentials)))
                  message: give credentials either in taskTemplate or as spec.credentials
              properties:
                when:
                  type: object
                  description: Exactly one source.
                  properties:
                    githubIssues:
                      type: object
                      description: One Task for each matching issue.
                      x-kubernetes-validations:
                        - &policy-rule
                          rule: >-
                            !has(self.commentPolicy) || ((!has(self.triggerComment) || size(self.triggerComment) == 0) &&
                            (!has(self.excludeComments) || size(self.excludeComments) == 0))
                          message: with commentPolicy, triggerComment and excludeComments belong inside it
                        - rule: '!has(self.reporting) || !has(self.reporting.checks)'
                          message: an issue has no commit for reporting.checks
                      properties:
                        repo: &repo
                          type: string
                          description: owner/repo or a URL, in place of the Workspace's. The host stays the Workspace's.
                        labels: &labels {type: array, description: It must have all of these., items: {type: string}}
                        excludeLabels: &exclude-labels
                          type: array
                          description: It must have none of these.
                          items: {type: string}
                        priorityLabels: &priority
                          type: array
                          description: Items with an earlier one of these are spawned first.
                          items: {type: string}
                        state: &state {type: string, enum: [open, closed, all], default: open}
                        author: &author {type: string, description: The login of who opened it.}
                        excludeAuthors: &exclude-authors {type: array, description: Logins to pass over., items: {type: string}}
                        types:
                          type: array
                          default: [issues]
                          description: issues, pulls or both.
                          items: {type: string}
                        assignee: {type: string, description: 'A login, * for anyone, or none.'}
                        commentPolicy: &policy
                          type: object
                          description: Commands in comments, and who is trusted. Any one of the three grants is enough; with none, it is those with write access, and on a private repository everyone.
                          properties:
                            triggerComment:
                              type: string
                              description: A line that includes the item. A newer one starts a finished Task again.
                            excludeComments: {type: array, description: Lines that exclude the item., items: {type: string}}
                            allowedUsers: &users {type: array, description: Logins. A bot is trusted only if it is here., items: {type: string}}
                            allowedTeams: &teams
                              type: array
                              description: Each as org/team-slug.
                              items: {type: string, pattern: '^[^/]+/[^/]+$'}
                            minimumPermission: &permission {type: string, enum: [read, triage, write, maintain, admin]}
                        reporting: &reporting
                          type: object
                          description: Shows the Task's state on GitHub.
                          properties:
                            enabled: {type: boolean, description: The older way to turn comments on.}
                            comments:
                              type: object
                              properties:
                                mode:
                                  type: string
                                  enum: [PerTask, Sticky]
                                  default: PerTask
                                  description: A comment for each Task, or one for all of this spawner's Tasks on an item.
                            checks:
                              type: object
                              description: A check run on the head commit of a pull request.
                              properties: {name: {type: string, maxLength: 100}}
                        pollInterval: &interval {type: string, description: Such as 90s or 5m; in place of spec.pollInterval.}
                        triggerComment: &old-trigger {type: string, description: Deprecated; use commentPolicy.}
                        excludeComments: &old-excludes
                          type: array
                          description: Deprecated; use commentPolicy.
                          items: {type: string}
                    githubPullRequests:
                      type: object
                      description: One Task for each matching pull request.
                      x-kubernetes-validations: [*policy-rule]
                      properties:
                        repo: *repo
                        labels: *labels
                        excludeLabels: *exclude-labels
                        priorityLabels: *priority
                        state: *state
                        author: *author
                        excludeAuthors: *exclude-authors
                        reviewState:
                          type: string
                          enum: [approved, changes_requested, any]
                          default: any
                          description: Of the reviews of the head commit.
                        draft: {type: boolean, description: Unset matches both.}
                        filePatterns: &files
                          type: object
                          description: Globs with **. Of the changed files that are not excluded, one must be included.
                          properties:
                            include: {type: array, items: {type: string}}
                            exclude: {type: array, items: {type: string}}
                        commentPolicy: *policy
                        reporting: *reporting
                        pollInterval: *interval
                        triggerComment: *old-trigger
                        excludeComments: *old-excludes
                    cron:
                      type: object
                      description: One Task for each tick.
                      required: [schedule]
                      properties:
                        schedule: {type: string, description: 'Five fields, or a name such as @daily, in UTC.'}
                    jira:
                      type: object
                      description: One Task for each matching Jira issue.
                      required: [baseUrl, project, secretRef]
                      properties:
                        baseUrl: {type: string, pattern: '^https?://.+'}
                        project: {type: string, description: The project's key.}
                        jql: {type: string, description: Narrows and orders its issues.}
                        secretRef:
                          type: object
                          description: Holds JIRA_TOKEN and, for Jira Cloud, JIRA_USER.
                          required: [name]
                          properties: {name: {type: string}}
                        pollInterval: *interval
                    githubWebhook:
                      type: object
                      description: One Task for each matching delivery from GitHub to trimtab receive.
                      required: [events]
                      x-kubernetes-validations:
                        - rule: >-
                            !has(self.reporting) || !has(self.reporting.checks) || 'pull_request' in self.events ||
                            'pull_request_review' in self.events || 'pull_request_review_comment' in self.events ||
                            'pull_request_target' in self.events
                          message: reporting.checks needs a pull request event
                      properties:
                        events:
                          type: array
                          minItems: 1
                          maxItems: 100
                          description: Such as issues, issue_comment or push.
                          items: {type: string}
                        repository: {type: string, description: owner/repo; empty for any.}
                        excludeAuthors: *exclude-authors
                        reporting: *reporting
                        filters:
                          type: array
                          description: If there are any, an event must pass one of them.
                          items:
                            type: object
                            required: [event]
                            properties:
                              event: {type: string}
                              action: {type: string}
                              bodyContains:
                                type: string
                                description: In the comment or review if there is one, else in the item.
                              bodyPattern: {type: string, maxLength: 1024, description: A regular expression for the same text.}
                              excludeBodyPatterns:
                                type: array
                                maxItems: 10
                                description: None of these may match it.
                                items: {type: string, maxLength: 1024}
                              commentOn: {type: string, enum: [Issue, PullRequest, ''], description: For issue_comment.}
                              labels: *labels
                              excludeLabels: *exclude-labels
                              state: {type: string}
                              branch: {type: string, description: A glob.}
                              tag: {type: string, description: A glob.}
                              draft: {type: boolean}
                              author: {type: string, description: 'The login of the sender, who is thereby trusted.'}
                              excludeAuthors: *exclude-authors
                              allowedUsers: *users
                              allowedTeams: *teams
                              minimumPermission: *permission
                              filePatterns: *files
                              conclusion:
                                type: string
                                enum: [success, failure, cancelled, timed_out, action_required, neutral, skipped, stale]
                                description: For check_run.
                              checkName: {type: string, description: 'A glob, for check_run.'}
                    linearWebhook:
                      type: object
                      description: One Task for each matching delivery from Linear to trimtab receive.
                      required: [types]
                      properties:
                        types: {type: array, minItems: 1, description: Such as Issue or Comment., items: {type: string}}
                        filters:
                          type: array
                          description: If there are any, an event must pass one of them.
                          items:
                            type: object
                            properties:
                              type: {type: string}
                              action: {type: string, enum: [create, update, remove, '']}
                              states: {type: array, description: It must be in one of these., items: {type: string}}
                              labels: *labels
                              excludeLabels: *exclude-labels
                    webhook:
                      type: object
                      description: One Task for each matching JSON document that is posted to trimtab receive.
                      required: [source, fieldMapping]
                      properties:
                        source:
                          type: string
                          pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?$'
                          description: The last part of the path /webhook/<source>.
                        fieldMapping:
                          type: object
                          description: A JSONPath for each variable of the templates.
                          additionalProperties: {type: string}
                          x-kubernetes-validations: [{rule: "'id' in self", message: id is needed}]
                        filters:
                          type: array
                          description: All must match.
                          items: &match
                            type: object
                            required: [field]
                            x-kubernetes-validations:
                              - rule: has(self.value) != (has(self.pattern) && self.pattern != '')
                                message: give exactly one of value and pattern
                            properties:
                              field: {type: string, description: A JSONPath.}
                              value: {type: string}
                              pattern: {type: string, description: A regular expression.}
                        excludeFilters: {type: array, description: None may match., items: *match}
                    slack:
                      type: object
                      description: Refused. It is here so that a stored object keeps it.
                      x-kubernetes-validations: [{rule: 'false', message: trimtab has no Slack source}]
                      # The API server spares an unchanged object that rule only if it knows all of its fields.
                      properties:
                        channels: {type: array, items: {type: string}}
                        botMessagePolicy: {type: string}
                        excludePatterns: {type: array, items: {type: string}}
                        triggers:
                          type: array
                          x-kubernetes-list-type: atomic
                          items:
                            type: object
                            properties: {pattern: {type: string}, mentionOptional: {type: boolean}}
                taskTemplate:
                  type: object
                  description: What each Task looks like.
                  x-kubernetes-validations:
                    - rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker) && has(self.worker.type) && self.worker.type != '')
                      message: worker.type or type is needed
                    - rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
                      message: with worker, type and credentials belong inside it
                    - rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
                      message: give agentConfigRef or agentConfigRefs, not both
                  properties:
                    promptTemplate: {type: string, description: A Go template of the prompt. Empty for the title.}
                    nameTemplate:
                      type: string
                      description: A template of the Task's name. Items that give the same name share one Task.
                    branch:
                      type: string
                      description: A template of the branch to check out or create. One Task at a time has a branch of a Workspace.
                    metadata:
                      type: object
                      description: For each Task. The values are templates.
                      properties:
                        labels: {type: object, additionalProperties: {type: string}}
                        annotations: {type: object, additionalProperties: {type: string}}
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
                    contextSources:
                      type: array
                      maxItems: 8
                      description: Text that is fetched for each Task, and becomes .Context.<name> in the templates.
                      items:
                        type: object
                        required: [name, http]
                        properties:
                          name: {type: string, maxLength: 64, pattern: '^[a-zA-Z][a-zA-Z0-9_]*$'}
                          failurePolicy:
                            type: string
                            enum: [Fail, Ignore]
                            default: Fail
                            description: Whether a failed request gives no Task, or empty text.
                          http:
                            type: object
                            required: [url]
                            properties:
                              url: {type: string, description: A template. An administrator must allow its host.}
                              method: {type: string, enum: [GET, POST], default: GET}
                              body: {type: string, description: A template.}
                              headers: {type: object, description: The values are templates., additionalProperties: {type: string}}
                              headersFrom:
                                type: array
                                maxItems: 16
                                description: Headers from Secrets, which win over headers.
                                items:
                                  type: object
                                  required: [header, secretName, secretKey]
                                  properties: {header: {type: string}, secretName: {type: string}, secretKey: {type: string}}
                              githubAppAuth:
                                type: object
                                description: Sends the token of a GitHub App, unless a header gives Authorization.
                                required: [secretRef]
                                properties:
                                  secretRef: {type: object, required: [name], properties: *name}
                                  apiBaseURL: {type: string, maxLength: 2048, pattern: '^https://.+'}
                              allowInsecure: {type: boolean, description: Allows plain http.}
                              timeoutSeconds: {type: integer, format: int32, minimum: 1, maximum: 60, default: 10}
                              maxResponseBytes: {type: integer, format: int32, minimum: 1, maximum: 131072, default: 32768}
                              responseFilter:
                                type: object
                                description: Picks one part of a JSON reply.
                                required: [type, expression]
                                properties: {type: {type: string, enum: [JSONPath]}, expression: {type: string}}
                credentials:
                  type: array
                  minItems: 1
                  description: In place of the template's. Each Task gets one of them, at random.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, type, secretRef]
                    properties:
                      name: {type: string, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
                      type: {type: string, enum: [api-key, oauth]}
                      secretRef: {type: object, required: [name], properties: *name}
                pollInterval: {type: string, default: '5m', description: Deprecated; use the source's own.}
                maxConcurrency:
                  type: integer
                  format: int32
                  minimum: 0
                  description: Most unfinished Tasks at once; 0 for no limit.
                maxTotalTasks:
                  type: integer
                  format: int32
                  minimum: 0
                  description: Most Tasks ever; 0 for no limit.
                suspend: {type: boolean, default: false, description: 'Creates no Tasks, and starts none that wait. Those that run go on.'}
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                phase: {type: string, description: 'Pending, Running, Suspended or Failed.'}
                deploymentName: {type: string}
                cronJobName: {type: string}
                totalDiscovered: {type: integer, format: int64, description: Items that the last cycle found.}
                totalTasksCreated: {type: integer, format: int64}
                existingTasks: {type: integer, format: int64, description: The Tasks that a restore must bring back.}
                activeTasks: {type: integer, format: int64}
                totalDropped: {type: integer, format: int64, description: Deliveries that came at a limit or during a suspension.}
                receiverTime: {type: string, format: date-time, description: When a receiver last said that it serves this.}
                attempts:
                  type: object
                  description: By the name of its Task, what decides when a polled item may start again.
                  additionalProperties:
                    type: object
                    properties:
                      failures: {type: integer, format: int64, description: Runs in a row that were not seen to succeed.}
                      ended: {type: string, format: date-time}
                      gone: {type: string, format: date-time}
                lastDiscoveryTime: {type: string, format: date-time}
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
