# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcegraphs.platform.pequod.io
spec:
  group: platform.pequod.io
  scope: Namespaced
  names:
    kind: ResourceGraph
    plural: resourcegraphs
    singular: resourcegraph
    shortNames: [rg]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Objects that are made in dependency order, kept as written, and removed in reverse.
          required: [spec]
          properties:
            spec:
              type: object
              required: [nodes]
              properties:
                nodes:
                  type: array
                  description: One for each object.
                  maxItems: 500
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string, minLength: 1, maxLength: 253}
                      object:
                        type: object
                        description: What to apply. Without a namespace it gets the graph's.
                        x-kubernetes-preserve-unknown-fields: true
                      waitingFor:
                        type: string
                        description: In place of the object, the live values that it lacks. Only trimtab sets it.
                      dependsOn:
                        type: array
                        description: The ids of the nodes that must be ready first.
                        items: {type: string}
                      after:
                        type: array
                        description: The ids of the nodes that must have been applied first. They need not be ready.
                        items: {type: string}
                      applyPolicy:
                        type: object
                        properties:
                          mode:
                            type: string
                            enum: [Apply, Create, Adopt, Observe]
                            description: >-
                              Apply, the default, keeps the object as written. Create makes it and then leaves it
                              alone. Adopt is Apply that may take over an object which exists already. Observe only reads.
                          conflictPolicy:
                            type: string
                            enum: [Error, Force]
                            description: Force takes an object or a field that was someone else's. The default is Error.
                          deletionPolicy:
                            type: string
                            enum: [Delete, Orphan, Confirm]
                            description: >-
                              Delete lets the object go with its node or the graph. Orphan leaves it in place. Confirm
                              guards it: it is deleted only with consent. The default is Confirm for what may hold data,
                              and otherwise Delete.
                          replacePolicy:
                            type: string
                            enum: [Never, IfImmutable]
                            description: >-
                              IfImmutable deletes the object and makes it again when only an immutable field is in
                              the way of a change. The default is Never.
                          ignore:
                            type: array
                            description: The paths of fields that are set at creation, and then left to others.
                            maxItems: 64
                            items: {type: string}
                          fieldManager:
                            type: string
                            maxLength: 128
                            description: The name under which it is applied. The default is trimtab.
                      readyWhen:
                        type: array
                        description: All must hold. With none, the node is ready once its object exists.
                        items:
                          type: object
                          required: [type]
                          properties:
                            type: {type: string, enum: [Exists, Healthy, DeploymentAvailable, ConditionMatch, Expression]}
                            conditionType: {type: string}
                            conditionStatus: {type: string, description: The default is True.}
                            holds: {type: boolean, description: The value of an Expression.}
                            failed: {type: boolean, description: The Expression will not hold until someone acts.}
                            message: {type: string, description: Why the Expression does not hold.}
                            judgedOn:
                              type: string
                              description: The UID and generation of the object that the Expression has seen.
                      secretValues:
                        type: object
                        description: >-
                          For a Secret, by key, a part or a list of parts that are joined. A part is a string,
                          {generate: {length, rotation}} or {from: {node, key}}.
                        x-kubernetes-preserve-unknown-fields: true
                      encrypted:
                        type: string
                        description: The values of a Secret that were given as text, and those that a chart makes up. Only trimtab sets it.
                      selector:
                        type: object
                        description: For mode Observe, a label selector in place of the object's name.
                        x-kubernetes-preserve-unknown-fields: true
                charts:
                  type: object
                  description: By node id, what a chart's objects were rendered from. Only trimtab sets it.
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
                nesting:
                  type: object
                  description: Of a graph that holds instances. Only trimtab sets it.
                  properties:
                    outermost: {type: string, description: The UID of the instance that all are nested in.}
                    level: {type: integer, description: How deep its instances are.}
                    instances: {type: integer, description: How many it holds itself.}
                provisional:
                  type: boolean
                  description: The module has rendered before every node had its object, and may have left others out.
                mistakes:
                  type: array
                  description: Written by trimtab 0.2 only. Each stops the graph, as a violation of severity Error does.
                  items:
                    type: object
                    properties:
                      node: {type: string}
                      message: {type: string}
                violations:
                  type: array
                  description: What a module has to say against its input. One of severity Error stops the graph.
                  items:
                    type: object
                    properties:
                      path: {type: string}
                      message: {type: string}
                      severity: {type: string, enum: [Error, Warning, Info]}
                adopt:
                  type: object
                  description: Existing objects that this graph takes in.
                  properties:
                    mode:
                      type: string
                      enum: [Explicit, LabelSelector]
                      description: Whether they are named in resources, the default, or found by labelSelector.
                    strategy:
                      type: string
                      enum: [TakeOwnership, Mirror]
                      description: TakeOwnership, the default, makes them the graph's. Mirror only reads them.
                    resources:
                      type: array
                      description: The objects; with a selector, the kinds and namespaces to look in.
                      maxItems: 500
                      items:
                        type: object
                        required: [apiVersion, kind]
                        properties:
                          nodeId: {type: string, description: The node that stands for this object.}
                          apiVersion: {type: string}
                          kind: {type: string}
                          name: {type: string}
                          namespace: {type: string}
                    labelSelector:
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties: {type: string}
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: {type: string}
                              operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                              values: {type: array, items: {type: string}}
                sourceRef:
                  type: object
                  description: The instance that this graph was rendered for. Only trimtab sets it.
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    namespace: {type: string}
                    uid: {type: string}
                metadata:
                  type: object
                  description: What the module calls its output.
                  properties:
                    name: {type: string}
                    version: {type: string}
                    platformRef: {type: string}
                instanceStatus:
                  type: object
                  description: What a module that observes nothing adds to its instance's status.
                  x-kubernetes-preserve-unknown-fields: true
                revision: {type: string, description: The digest of the module that rendered it.}
                inputHash: {type: string, description: Of what the module was given.}
                renderHash: {type: string, description: Of what the module gave.}
                renderedAt: {type: string, format: date-time}
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                phase: {type: string, description: 'Pending, Executing, Completed or Failed.'}
                observedGeneration: {type: integer, format: int64}
                uncheckedGeneration:
                  type: integer
                  format: int64
                  description: A generation that was stored while the webhook was off, and so is never run.
                serviceAccountName:
                  type: string
                  description: The account of this namespace that writes the objects, and will delete them.
                restored:
                  type: boolean
                  description: It has taken objects back from a backup, and looks for others that were left to prune.
                userUID: {type: string, description: 'Of the instance, or the graph itself, whose record it has taken in.'}
                spentConsents:
                  type: array
                  description: The entries of trimtab.dev/accept-deletion that have been used.
                  items: {type: string}
                guardedObjects:
                  type: array
                  description: Of a hand-written graph, the guarded entries of its inventory, which outlast a restore.
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                jobRuns:
                  type: object
                  description: By node id, the form in which a Job has completed, and the last request to run it again.
                  x-kubernetes-map-type: atomic
                  x-kubernetes-preserve-unknown-fields: true
                startedAt: {type: string, format: date-time}
                completedAt: {type: string, format: date-time}
                nodeStates:
                  type: object
                  description: By node id.
                  x-kubernetes-map-type: atomic
                  additionalProperties:
                    type: object
                    properties:
                      phase: {type: string, description: 'Pending, WaitingReady, Ready, Adopted or Error.'}
                      message: {type: string}
                      lastError: {type: string}
                      appliedAt: {type: string, format: date-time}
                      appliedHash: {type: string}
                      uid: {type: string, description: Written by trimtab 0.2 only.}
                      readyAt: {type: string, format: date-time}
                      replicasHeldBy: {type: string, description: The autoscaler to which spec.replicas is left.}
                      takenBackIn:
                        type: integer
                        format: int64
                        description: The provisional generation during which a restored object is left as it is.
                      adopted: {type: boolean}
                      previousManagers: {type: array, items: {type: string}}
                      resourceRef:
                        type: object
                        properties:
                          apiVersion: {type: string}
                          kind: {type: string}
                          name: {type: string}
                          namespace: {type: string}
                inventory:
                  type: array
                  description: Every object that the graph may have made. Pruning and deletion work from this alone.
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      group: {type: string}
                      version: {type: string}
                      kind: {type: string}
                      resource: {type: string}
                      namespace: {type: string}
                      name: {type: string}
                      wave: {type: integer, description: Higher waves are deleted first.}
                      deletionPolicy: {type: string, description: 'That of its node, unless that has none.'}
                      guarded: {type: boolean, description: 'It is neither deleted nor made a second time without consent.'}
                      uid: {type: string, description: 'Of the object, once it has existed.'}
                      origin:
                        type: string
                        description: >-
                          Inherited if only its marks say that it is this graph's, and Recorded if a restore has not
                          brought it yet.
                      accepted: {type: boolean, description: 'Its loss has been consented to, and is under way.'}
                      replicas: {type: integer, format: int64, description: The size that it keeps while it is being replaced.}
                      neededBy:
                        type: array
                        description: The nodes that stay as they are while its deletion is held.
                        items: {type: string}
                      orphan: {type: boolean, description: Written by trimtab 0.2 and earlier.}
                      confirm: {type: boolean, description: Written by trimtab 0.2 only.}
                      claimed: {type: boolean, description: It is adopted and no node describes it.}
                      local: {type: boolean, description: trimtab's rights over its kind reach only its namespace.}
                conditions:
                  type: array
                  description: The latest observations, one for each type.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
