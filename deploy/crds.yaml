# Made by `make manifests`. Do not edit.
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: nodetasks.ops.trimtab.dev
spec:
  group: ops.trimtab.dev
  names:
    kind: NodeTask
    plural: nodetasks
    singular: nodetask
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.target.nodeRef.name
      name: Target
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Progress
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An operation that is carried out once on a workload.
        properties:
          spec:
            properties:
              acceptGap:
                description: Lets more pods be unavailable than the workload's own
                  update strategy allows. RestartPod then also removes its pod while
                  others are not Ready.
                type: boolean
              acceptTemplateChange:
                description: Lets a pod come back from another template than its own,
                  as under OnDelete after an edit.
                type: boolean
              kind:
                description: RestartPod restarts one pod. RollingRestart restarts
                  each pod of the workload, once.
                enum:
                - RestartPod
                - RollingRestart
                type: string
                x-kubernetes-validations:
                - message: spec.kind is immutable
                  rule: self == oldSelf
              restartPod:
                description: The payload of kind RestartPod.
                properties:
                  ignoreDisruptionBudget:
                    default: false
                    description: Deletes the pod instead of evicting it, so that no
                      PodDisruptionBudget applies.
                    type: boolean
                    x-kubernetes-validations:
                    - message: spec.restartPod.ignoreDisruptionBudget is immutable
                      rule: self == oldSelf
                  podUID:
                    description: The UID of the pod to remove. Its replacement has
                      another, so it is never restarted.
                    maxLength: 128
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: spec.restartPod.podUID is immutable
                      rule: self == oldSelf
                required:
                - podUID
                type: object
              rollingRestart:
                description: The options of kind RollingRestart.
                properties:
                  last:
                    description: Pods with these labels, such as a leader's, go after
                      all others.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              maxLength: 317
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                maxLength: 63
                                type: string
                              maxItems: 1024
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 64
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          type: string
                        maxProperties: 64
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  maxUnavailable:
                    default: 1
                    description: How many pods may be unavailable, for whatever cause,
                      as a number or a share such as 10%.
                    minimum: 1
                    pattern: ^([1-9][0-9]?|100)%$
                    x-kubernetes-int-or-string: true
                  pauseSeconds:
                    description: How long the workload must be Ready again before
                      the next pods go.
                    format: int32
                    minimum: 0
                    type: integer
                  selector:
                    description: Restarts only the pods with these labels.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              maxLength: 317
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                maxLength: 63
                                type: string
                              maxItems: 1024
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 64
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          type: string
                        maxProperties: 64
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              suspend:
                description: While it is set, no pod is removed. The task then goes
                  on where it was.
                type: boolean
              target:
                description: The workload to act on, and the state it must be in first.
                properties:
                  nodeRef:
                    description: A workload in the task's namespace.
                    properties:
                      kind:
                        default: StatefulSet
                        enum:
                        - StatefulSet
                        - Deployment
                        - DaemonSet
                        type: string
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  requirePhase:
                    default: Running
                    description: Running waits until the named pod, if it exists,
                      runs. Healthy also waits until all the workload's pods are Ready.
                      Any needs only the workload.
                    enum:
                    - Running
                    - Healthy
                    - Any
                    type: string
                  requirePhaseTimeout:
                    default: 5m
                    description: How long to wait for the target before the task fails,
                      such as 90s or 5m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 5m
                      rule: duration(self) > duration('0s')
                required:
                - nodeRef
                type: object
                x-kubernetes-validations:
                - message: spec.target is immutable
                  rule: self == oldSelf
              timeoutSeconds:
                default: 0
                description: How long the operation may take once it has begun or
                  is resumed; 0 sets no limit.
                format: int32
                minimum: 0
                type: integer
              ttlSecondsAfterFinished:
                description: Deletes the task this long after it has finished, unless
                  a GitOps tool or a graph keeps it.
                format: int32
                minimum: 0
                type: integer
              window:
                description: A maintenance window. No pod is removed outside it.
                properties:
                  duration:
                    description: How long it stays open, such as 90m or 4h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 4h
                      rule: duration(self) > duration('0s')
                  schedule:
                    description: When it opens, as a cron expression such as "0 2
                      * * sat".
                    maxLength: 256
                    minLength: 1
                    type: string
                  timeZone:
                    description: The zone of the schedule, such as Europe/Berlin.
                      The default is UTC.
                    maxLength: 64
                    type: string
                required:
                - schedule
                - duration
                type: object
            required:
            - kind
            - target
            type: object
            x-kubernetes-validations:
            - message: exactly one payload must be set, and kind RestartPod takes
                spec.restartPod
              rule: (self.kind == 'RestartPod') == has(self.restartPod)
            - message: only kind RollingRestart takes spec.rollingRestart
              rule: self.kind == 'RollingRestart' || !has(self.rollingRestart)
            - message: spec.rollingRestart.selector is immutable
              rule: 'has(self.rollingRestart) && has(self.rollingRestart.selector)
                ? has(oldSelf.rollingRestart) && has(oldSelf.rollingRestart.selector)
                && self.rollingRestart.selector == oldSelf.rollingRestart.selector
                : !(has(oldSelf.rollingRestart) && has(oldSelf.rollingRestart.selector))'
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastProgressTime:
                description: When that last changed.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
              pause:
                description: The latest pause of a rolling restart.
                properties:
                  after:
                    description: How many pods had been removed.
                    type: integer
                  since:
                    format: date-time
                    type: string
                type: object
              phase:
                description: Complete and Failed are final.
                enum:
                - Pending
                - Running
                - Complete
                - Failed
                type: string
              phaseTransitionTime:
                description: When the phase last changed.
                format: date-time
                type: string
              progress:
                description: How many pods have been restarted, such as "12 of 30".
                type: string
              startedAt:
                description: When the operator first saw the task.
                format: date-time
                type: string
              task:
                description: The record of the operation, stored before anything is
                  done.
                properties:
                  err:
                    description: Why the task failed.
                    type: string
                  executionStartedAt:
                    description: Where timeoutSeconds counts from.
                    format: date-time
                    type: string
                  id:
                    description: A UUID derived from the task's UID and kind.
                    type: string
                  podCount:
                    description: How many pods the workload had then.
                    type: integer
                  podName:
                    description: The pod that RestartPod has found; empty if none
                      had the UID.
                    type: string
                  podUIDs:
                    description: The pods that a rolling restart began with, until
                      it has finished.
                    items:
                      type: string
                    type: array
                  result:
                    description: What a complete task has done.
                    type: string
                  status:
                    enum:
                    - Pending
                    - Running
                    - Complete
                    - Failed
                    type: string
                  unavailablePods:
                    description: How many Ready pods it has lacked ever since.
                    type: integer
                type: object
              turn:
                description: Of the tasks on one target, only the one that holds the
                  turn removes pods.
                enum:
                - Waiting
                - Claimed
                - Held
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: resourcegraphs.platform.pequod.io
spec:
  group: platform.pequod.io
  names:
    kind: ResourceGraph
    plural: resourcegraphs
    shortNames:
    - rg
    singular: resourcegraph
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Objects that are made in dependency order, kept as written, and
          removed in reverse.
        properties:
          spec:
            properties:
              adopt:
                description: Existing objects that this graph takes in.
                properties:
                  labelSelector:
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                      matchLabels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  mode:
                    description: Whether they are named in resources, the default,
                      or found by labelSelector.
                    enum:
                    - Explicit
                    - LabelSelector
                    type: string
                  resources:
                    description: The objects; with a selector, the kinds and namespaces
                      to look in.
                    items:
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        nodeId:
                          description: The node that stands for this object.
                          type: string
                      required:
                      - apiVersion
                      - kind
                      type: object
                    maxItems: 500
                    type: array
                  strategy:
                    description: TakeOwnership, the default, makes them the graph's.
                      Mirror only reads them.
                    enum:
                    - TakeOwnership
                    - Mirror
                    type: string
                type: object
              charts:
                description: By node id, what a chart's objects were rendered from.
                  Only trimtab sets it.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              inputHash:
                description: Of what the module was given.
                type: string
              instanceStatus:
                description: What a module that observes nothing adds to its instance's
                  status.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              metadata:
                description: What the module calls its output.
                properties:
                  name:
                    type: string
                  platformRef:
                    type: string
                  version:
                    type: string
                type: object
              mistakes:
                description: Written by trimtab 0.2 only. Each stops the graph, as
                  a violation of severity Error does.
                items:
                  properties:
                    message:
                      type: string
                    node:
                      type: string
                  type: object
                type: array
              nesting:
                description: Of a graph that holds instances. Only trimtab sets it.
                properties:
                  instances:
                    description: How many it holds itself.
                    type: integer
                  level:
                    description: How deep its instances are.
                    type: integer
                  outermost:
                    description: The UID of the instance that all are nested in.
                    type: string
                type: object
              nodes:
                description: One for each object.
                items:
                  properties:
                    after:
                      description: The ids of the nodes that must have been applied
                        first. They need not be ready.
                      items:
                        type: string
                      type: array
                    applyPolicy:
                      properties:
                        conflictPolicy:
                          description: Force takes an object or a field that was someone
                            else's. The default is Error.
                          enum:
                          - Error
                          - Force
                          type: string
                        deletionPolicy:
                          description: 'Delete lets the object go with its node or
                            the graph. Orphan leaves it in place. Confirm guards it:
                            it is deleted only with consent. The default is Confirm
                            for what may hold data, and otherwise Delete.'
                          enum:
                          - Delete
                          - Orphan
                          - Confirm
                          type: string
                        fieldManager:
                          description: The name under which it is applied. The default
                            is trimtab.
                          maxLength: 128
                          type: string
                        ignore:
                          description: The paths of fields that are set at creation,
                            and then left to others.
                          items:
                            type: string
                          maxItems: 64
                          type: array
                        mode:
                          description: Apply, the default, keeps the object as written.
                            Create makes it and then leaves it alone. Adopt is Apply
                            that may take over an object which exists already. Observe
                            only reads.
                          enum:
                          - Apply
                          - Create
                          - Adopt
                          - Observe
                          type: string
                        replacePolicy:
                          description: IfImmutable deletes the object and makes it
                            again when only an immutable field is in the way of a
                            change. The default is Never.
                          enum:
                          - Never
                          - IfImmutable
                          type: string
                      type: object
                    dependsOn:
                      description: The ids of the nodes that must be ready first.
                      items:
                        type: string
                      type: array
                    encrypted:
                      description: The values of a Secret that were given as text,
                        and those that a chart makes up. Only trimtab sets it.
                      type: string
                    id:
                      maxLength: 253
                      minLength: 1
                      type: string
                    object:
                      description: What to apply. Without a namespace it gets the
                        graph's.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    readyWhen:
                      description: All must hold. With none, the node is ready once
                        its object exists.
                      items:
                        properties:
                          conditionStatus:
                            description: The default is True.
                            type: string
                          conditionType:
                            type: string
                          failed:
                            description: The Expression will not hold until someone
                              acts.
                            type: boolean
                          holds:
                            description: The value of an Expression.
                            type: boolean
                          judgedOn:
                            description: The UID and generation of the object that
                              the Expression has seen.
                            type: string
                          message:
                            description: Why the Expression does not hold.
                            type: string
                          type:
                            enum:
                            - Exists
                            - Healthy
                            - DeploymentAvailable
                            - ConditionMatch
                            - Expression
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    secretValues:
                      description: 'For a Secret, by key, a part or a list of parts
                        that are joined. A part is a string, {generate: {length, rotation}}
                        or {from: {node, key}}.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    selector:
                      description: For mode Observe, a label selector in place of
                        the object's name.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    waitingFor:
                      description: In place of the object, the live values that it
                        lacks. Only trimtab sets it.
                      type: string
                  required:
                  - id
                  type: object
                maxItems: 500
                type: array
              provisional:
                description: The module has rendered before every node had its object,
                  and may have left others out.
                type: boolean
              renderHash:
                description: Of what the module gave.
                type: string
              renderedAt:
                format: date-time
                type: string
              revision:
                description: The digest of the module that rendered it.
                type: string
              sourceRef:
                description: The instance that this graph was rendered for. Only trimtab
                  sets it.
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  namespace:
                    type: string
                  uid:
                    type: string
                type: object
              violations:
                description: What a module has to say against its input. One of severity
                  Error stops the graph.
                items:
                  properties:
                    message:
                      type: string
                    path:
                      type: string
                    severity:
                      enum:
                      - Error
                      - Warning
                      - Info
                      type: string
                  type: object
                type: array
            required:
            - nodes
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              completedAt:
                format: date-time
                type: string
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              guardedObjects:
                description: Of a hand-written graph, the guarded entries of its inventory,
                  which outlast a restore.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              inventory:
                description: Every object that the graph may have made. Pruning and
                  deletion work from this alone.
                items:
                  properties:
                    accepted:
                      description: Its loss has been consented to, and is under way.
                      type: boolean
                    claimed:
                      description: It is adopted and no node describes it.
                      type: boolean
                    confirm:
                      description: Written by trimtab 0.2 only.
                      type: boolean
                    deletionPolicy:
                      description: That of its node, unless that has none.
                      type: string
                    group:
                      type: string
                    guarded:
                      description: It is neither deleted nor made a second time without
                        consent.
                      type: boolean
                    id:
                      type: string
                    kind:
                      type: string
                    local:
                      description: trimtab's rights over its kind reach only its namespace.
                      type: boolean
                    name:
                      type: string
                    namespace:
                      type: string
                    neededBy:
                      description: The nodes that stay as they are while its deletion
                        is held.
                      items:
                        type: string
                      type: array
                    origin:
                      description: Inherited if only its marks say that it is this
                        graph's, and Recorded if a restore has not brought it yet.
                      type: string
                    orphan:
                      description: Written by trimtab 0.2 and earlier.
                      type: boolean
                    replicas:
                      description: The size that it keeps while it is being replaced.
                      format: int64
                      type: integer
                    resource:
                      type: string
                    uid:
                      description: Of the object, once it has existed.
                      type: string
                    version:
                      type: string
                    wave:
                      description: Higher waves are deleted first.
                      type: integer
                  type: object
                type: array
              jobRuns:
                description: By node id, the form in which a Job has completed, and
                  the last request to run it again.
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-preserve-unknown-fields: true
              nodeStates:
                additionalProperties:
                  properties:
                    adopted:
                      type: boolean
                    appliedAt:
                      format: date-time
                      type: string
                    appliedHash:
                      type: string
                    lastError:
                      type: string
                    message:
                      type: string
                    phase:
                      description: Pending, WaitingReady, Ready, Adopted or Error.
                      type: string
                    previousManagers:
                      items:
                        type: string
                      type: array
                    readyAt:
                      format: date-time
                      type: string
                    replicasHeldBy:
                      description: The autoscaler to which spec.replicas is left.
                      type: string
                    resourceRef:
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      type: object
                    takenBackIn:
                      description: The provisional generation during which a restored
                        object is left as it is.
                      format: int64
                      type: integer
                    uid:
                      description: Written by trimtab 0.2 only.
                      type: string
                  type: object
                description: By node id.
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Pending, Executing, Completed or Failed.
                type: string
              restored:
                description: It has taken objects back from a backup, and looks for
                  others that were left to prune.
                type: boolean
              serviceAccountName:
                description: The account of this namespace that writes the objects,
                  and will delete them.
                type: string
              spentConsents:
                description: The entries of trimtab.dev/accept-deletion that have
                  been used.
                items:
                  type: string
                type: array
              startedAt:
                format: date-time
                type: string
              uncheckedGeneration:
                description: A generation that was stored while the webhook was off,
                  and so is never run.
                format: int64
                type: integer
              userUID:
                description: Of the instance, or the graph itself, whose record it
                  has taken in.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: transforms.platform.pequod.io
spec:
  group: platform.pequod.io
  names:
    kind: Transform
    plural: transforms
    shortNames:
    - tf
    singular: transform
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.cueRef.type
      name: Source
      type: string
    - jsonPath: .status.generatedCRD.name
      name: CRD
      type: string
    - jsonPath: .status.rollout.updated
      name: Updated
      type: integer
    - jsonPath: .status.instances.ready
      name: Ready-Instances
      type: integer
    - jsonPath: .status.instances.total
      name: Total
      type: integer
    - jsonPath: .status.instances.failing
      name: Failing
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Turns a CUE module into a Kubernetes API, whose instances become
          the objects that it renders.
        properties:
          spec:
            properties:
              admission:
                description: Off (the default), Warn or Enforce. With Warn or Enforce,
                  kubectl apply shows what a change to an instance would delete or
                  replace. Enforce also refuses an instance that the module rejects.
                x-kubernetes-preserve-unknown-fields: true
              adoptFrom:
                description: The tool whose running objects the instances take over,
                  under the same names.
                enum:
                - Pequod
                - Helm
                type: string
              allowCrossNamespace:
                description: Lets the module create objects outside its instance's
                  namespace, and cluster-scoped ones.
                type: boolean
              categories:
                description: Groups for kubectl get, such as all.
                items:
                  type: string
                maxItems: 32
                type: array
              charts:
                additionalProperties:
                  properties:
                    pullSecretRef:
                      description: A Secret beside this Transform with the credentials
                        for the registry or repository.
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    ref:
                      description: oci://HOST/REPOSITORY, the https URL of a chart
                        repository followed by /NAME, or the https URL of a .tgz.
                      type: string
                    version:
                      description: One version, not a range. A new one makes a new
                        revision.
                      type: string
                  required:
                  - ref
                  type: object
                description: The Helm charts that the module uses, by the name that
                  its nodes call them.
                maxProperties: 16
                type: object
              cueRef:
                description: Where the module comes from.
                properties:
                  path:
                    description: The package's folder within a git repository or an
                      OCI artifact.
                    type: string
                  pullSecretRef:
                    description: A Secret beside this Transform with the credentials
                      for git or the registry.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                  ref:
                    description: The CUE text (inline), a module that ships with trimtab
                      (embedded), a ConfigMap beside this Transform (configmap), URL?ref=REVISION&path=FOLDER
                      (git), or HOST/REPOSITORY[:TAG][@DIGEST] (oci).
                    minLength: 1
                    type: string
                  type:
                    enum:
                    - inline
                    - embedded
                    - configmap
                    - git
                    - oci
                    type: string
                required:
                - type
                - ref
                type: object
              group:
                default: pequod.io
                description: The API group of the generated kind.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: cannot change, because instances are stored under it
                  rule: self == oldSelf
              interval:
                description: How often a branch or a tag is read again, such as 30s.
                  The default is 5m.
                type: string
              managedResources:
                description: All that the module may create or observe. An empty list
                  sets no limit, and only a cluster administrator may write one.
                items:
                  properties:
                    apiGroup:
                      description: Empty for the core group.
                      type: string
                    bindRoles:
                      description: 'For rolebindings and clusterrolebindings: the
                        names of the roles that they may refer to, such as edit. Without
                        it they may refer to any role.'
                      items:
                        minLength: 1
                        type: string
                      maxItems: 64
                      type: array
                    readOnly:
                      description: The module only observes these, so trimtab needs
                        no right to write them.
                      type: boolean
                    resources:
                      description: Plurals, such as deployments.
                      items:
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                  required:
                  - resources
                  type: object
                maxItems: 64
                type: array
              names:
                description: For where the names that follow from the Transform's
                  own are poor English.
                properties:
                  kind:
                    maxLength: 63
                    type: string
                  plural:
                    maxLength: 63
                    type: string
                  singular:
                    maxLength: 63
                    type: string
                type: object
              printerColumns:
                description: What kubectl get shows of an instance, after Ready.
                items:
                  properties:
                    jsonPath:
                      description: Such as .status.url.
                      type: string
                    name:
                      type: string
                    priority:
                      description: Above 0, it shows only with -o wide.
                      type: integer
                    type:
                      enum:
                      - string
                      - integer
                      - number
                      - boolean
                      - date
                      type: string
                  required:
                  - name
                  - jsonPath
                  type: object
                maxItems: 16
                type: array
              rbacScope:
                default: Cluster
                description: Whether trimtab's rights over the children hold everywhere,
                  or only in this namespace.
                enum:
                - Cluster
                - Namespace
                type: string
              rollout:
                description: Moves instances to a new revision in steps. Without it
                  they all move at once.
                properties:
                  maxInFlight:
                    description: The instances in one step, such as 5 or 10%. The
                      default is 1.
                    x-kubernetes-int-or-string: true
                  progressDeadline:
                    description: How long a step may take before the rollout halts.
                      The default is 10m.
                    type: string
                  waves:
                    description: Groups of instances that move one after another.
                      An instance is in the first that matches, and those that match
                      none go last.
                    items:
                      properties:
                        approval:
                          description: With Manual, the wave waits for trimtab rollout
                            promote.
                          enum:
                          - Automatic
                          - Manual
                          type: string
                        name:
                          maxLength: 63
                          type: string
                        namespaceSelector:
                          description: On the labels of its namespace.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        selector:
                          description: On the instance's labels.
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        soak:
                          description: How long to watch the wave once it has moved,
                            such as 30m. The default is 0s.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 20
                    type: array
                type: object
              scope:
                description: Whether instances live in a namespace, which is the default.
                  The objects of a cluster-scoped instance name their own namespaces,
                  and its graph is kept beside this Transform.
                enum:
                - Namespaced
                - Cluster
                type: string
              serviceAccountName:
                description: The account that writes an instance's objects, in place
                  of trimtab's own. It is looked up in the instance's namespace, or
                  in this one for a cluster-scoped kind.
                maxLength: 253
                type: string
              shortNames:
                description: Abbreviations for kubectl.
                items:
                  type: string
                maxItems: 32
                type: array
              version:
                default: v1alpha1
                description: The API version in which instances are stored. It may
                  change.
                maxLength: 63
                type: string
              versions:
                description: The versions that are also served, with the same schema.
                  One that is dropped stays served until the annotation trimtab.dev/accept-version-removal
                  names it.
                items:
                  properties:
                    deprecationWarning:
                      description: What a client of this version is told.
                      maxLength: 256
                      type: string
                    name:
                      maxLength: 63
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
            required:
            - cueRef
            type: object
            x-kubernetes-validations:
            - message: names cannot change, because instances are stored under them
              rule: has(self.names) == has(oldSelf.names) && (!has(self.names) ||
                self.names == oldSelf.names)
            - message: scope cannot change, because instances are stored under it
              rule: '(has(self.scope) ? self.scope : ''Namespaced'') == (has(oldSelf.scope)
                ? oldSelf.scope : ''Namespaced'')'
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expectedInstances:
                description: How many such instances a restore must bring back.
                type: integer
              generatedCRD:
                description: The kind that this Transform serves.
                properties:
                  apiVersion:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                  plural:
                    type: string
                  uid:
                    type: string
                type: object
              generatedRBAC:
                description: The roles that trimtab has made, if it runs with --generate-rbac.
                properties:
                  clusterRoleName:
                    type: string
                  roleBindingName:
                    type: string
                  roleName:
                    type: string
                  ruleCount:
                    type: integer
                type: object
              history:
                description: The last 50 revisions that have been in use, the oldest
                  first. A pin or an undo may name these.
                items:
                  properties:
                    origin:
                      description: The commit or the OCI manifest that it was read
                        from.
                      type: string
                    revision:
                      type: string
                    since:
                      description: When it last came into use.
                      format: date-time
                      type: string
                    tag:
                      description: The branch or tag that led there.
                      type: string
                    unfinished:
                      description: Its rollout has never come to its end, or it was
                        replaced while all instances failed.
                      type: boolean
                  type: object
                type: array
              instanceRevisions:
                description: The revisions that pinned instances, and those under
                  a rollout, are at.
                items:
                  type: string
                type: array
              instances:
                description: How the instances fare.
                properties:
                  failing:
                    description: Those with an error, or a hold.
                    type: integer
                  ready:
                    type: integer
                  total:
                    type: integer
                type: object
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Pending, Fetching, Generating, Ready or Failed.
                type: string
              resolvedCueRef:
                description: The revision from which instances are rendered.
                properties:
                  digest:
                    description: Of the module's files.
                    type: string
                  fetchedAt:
                    description: When this digest came into use.
                    format: date-time
                    type: string
                  origin:
                    description: The commit or the OCI manifest that it was read from.
                    type: string
                  previousDigest:
                    description: The one before.
                    type: string
                  sourceHash:
                    description: Of the cueRef that led to it.
                    type: string
                  takesPlatformRef:
                    description: Whether its schema has the field platformRef.
                    type: boolean
                type: object
              rollout:
                description: How far the instances have come, if spec.rollout is set.
                properties:
                  halted:
                    type: boolean
                  ready:
                    description: Instances that are Ready, at any revision.
                    type: integer
                  revision:
                    description: The digest that they move to.
                    type: string
                  step:
                    description: The instances that may move now.
                    items:
                      type: string
                    type: array
                  stepStartedAt:
                    format: date-time
                    type: string
                  total:
                    type: integer
                  updated:
                    description: Instances at that revision.
                    type: integer
                  waves:
                    items:
                      properties:
                        name:
                          type: string
                        ready:
                          type: integer
                        revision:
                          description: Where its new instances start.
                          type: string
                        soakStartedAt:
                          format: date-time
                          type: string
                        state:
                          description: Pending, AwaitingApproval, Moving, Soaking,
                            Done or Skipped.
                          type: string
                        total:
                          type: integer
                        updated:
                          type: integer
                      type: object
                    type: array
                  wayBack:
                    description: That revision has finished before, so nothing soaks
                      or needs approval.
                    type: boolean
                type: object
              spentAcceptance:
                description: The value of trimtab.dev/accept-revision, once the revision
                  that it names has been left.
                type: string
              undo:
                description: What has come of the annotation trimtab.dev/undo.
                properties:
                  insteadOf:
                    description: While the undo is in force, the revision that the
                      source has.
                    type: string
                  request:
                    description: Its value.
                    type: string
                type: object
              versionsClosedAt:
                description: When a version that is being removed ceased to be served.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: agentconfigs.kelos.dev
spec:
  conversion:
    strategy: None
  group: kelos.dev
  names:
    kind: AgentConfig
    plural: agentconfigs
    singular: agentconfig
  scope: Namespaced
  versions:
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        description: Instructions and tools for the agents of Tasks.
        properties:
          spec:
            properties:
              agentsMD:
                description: The agent's standing instructions.
                type: string
              mcpServers:
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      type: string
                    env:
                      description: A list of name with value or valueFrom (secretKeyRef
                        or configMapKeyRef), as in a container. The older form is
                        a map of names to values.
                      x-kubernetes-preserve-unknown-fields: true
                    envFrom:
                      description: Each key of the Secret becomes a variable.
                      properties:
                        secretRef:
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    headers:
                      additionalProperties:
                        type: string
                      type: object
                    headersFrom:
                      description: Each key of the Secret becomes a header.
                      properties:
                        secretRef:
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    name:
                      minLength: 1
                      type: string
                    type:
                      enum:
                      - stdio
                      - http
                      - sse
                      type: string
                    url:
                      type: string
                  required:
                  - name
                  - type
                  type: object
                  x-kubernetes-validations:
                  - message: command is required when type is stdio
                    rule: self.type != 'stdio' || (has(self.command) && self.command
                      != '')
                  - message: url is required when type is http or sse
                    rule: self.type == 'stdio' || (has(self.url) && self.url != '')
                type: array
              plugins:
                description: Skills and sub-agents, given in place.
                items:
                  properties:
                    agents:
                      items:
                        properties:
                          content:
                            type: string
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        - content
                        type: object
                      type: array
                    name:
                      minLength: 1
                      type: string
                    skills:
                      items:
                        properties:
                          content:
                            type: string
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        - content
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
              skills:
                description: Packages to install from skills.sh.
                items:
                  properties:
                    secretRef:
                      description: Its GITHUB_TOKEN is used for this package alone.
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    skill:
                      description: Empty for all.
                      type: string
                    source:
                      description: owner/repo or an https git URL.
                      minLength: 1
                      type: string
                  required:
                  - source
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Instructions and tools for the agents of Tasks.
        properties:
          spec:
            properties:
              agentsMD:
                description: The agent's standing instructions.
                type: string
              mcpServers:
                items:
                  properties:
                    args:
                      items:
                        type: string
                      type: array
                    command:
                      type: string
                    env:
                      description: A list of name with value or valueFrom (secretKeyRef
                        or configMapKeyRef), as in a container. The older form is
                        a map of names to values.
                      x-kubernetes-preserve-unknown-fields: true
                    envFrom:
                      description: Each key of the Secret becomes a variable.
                      properties:
                        secretRef:
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    headers:
                      additionalProperties:
                        type: string
                      type: object
                    headersFrom:
                      description: Each key of the Secret becomes a header.
                      properties:
                        secretRef:
                          properties:
                            name:
                              type: string
                          required:
                          - name
                          type: object
                      required:
                      - secretRef
                      type: object
                    name:
                      minLength: 1
                      type: string
                    type:
                      enum:
                      - stdio
                      - http
                      - sse
                      type: string
                    url:
                      type: string
                  required:
                  - name
                  - type
                  type: object
                  x-kubernetes-validations:
                  - message: command is required when type is stdio
                    rule: self.type != 'stdio' || (has(self.command) && self.command
                      != '')
                  - message: url is required when type is http or sse
                    rule: self.type == 'stdio' || (has(self.url) && self.url != '')
                type: array
              plugins:
                description: Skills and sub-agents, given in place.
                items:
                  properties:
                    agents:
                      items:
                        properties:
                          content:
                            type: string
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        - content
                        type: object
                      type: array
                    name:
                      minLength: 1
                      type: string
                    skills:
                      items:
                        properties:
                          content:
                            type: string
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        - content
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
              skills:
                description: Packages to install from skills.sh.
                items:
                  properties:
                    secretRef:
                      description: Its GITHUB_TOKEN is used for this package alone.
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    skill:
                      description: Empty for all.
                      type: string
                    source:
                      description: owner/repo or an https git URL.
                      minLength: 1
                      type: string
                  required:
                  - source
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: false
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: taskbudgets.kelos.dev
spec:
  group: kelos.dev
  names:
    kind: TaskBudget
    plural: taskbudgets
    singular: taskbudget
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.maxCostUSD
      name: Max Cost
      type: string
    - jsonPath: .status.used.costUSD
      name: Used
      type: string
    - jsonPath: .status.finishedTasks
      name: Finished
      type: integer
    - jsonPath: .status.runningTasks
      name: Running
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: A daily limit on what the Tasks of this namespace may spend.
          At the limit, new Tasks wait for the next day.
        properties:
          spec:
            properties:
              maxCostUSD:
                description: Dollars, such as 20 or "2.50". Only claude-code reports
                  cost, so other agents need one of the other limits.
                pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                x-kubernetes-int-or-string: true
              maxInputTokens:
                format: int64
                minimum: 0
                type: integer
              maxOutputTokens:
                format: int64
                minimum: 0
                type: integer
              maxTasks:
                description: Runs of an agent, however they end.
                format: int64
                minimum: 0
                type: integer
              period:
                properties:
                  timezone:
                    default: UTC
                    description: Where the day begins, such as Europe/Paris.
                    type: string
                  type:
                    enum:
                    - Daily
                    type: string
                required:
                - type
                type: object
              taskSelector:
                description: The Tasks that share this budget, by their labels. Empty
                  for all.
                properties:
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            required:
            - taskSelector
            - period
            type: object
            x-kubernetes-validations:
            - message: give at least one of maxCostUSD, maxInputTokens, maxOutputTokens
                and maxTasks
              rule: has(self.maxCostUSD) || has(self.maxInputTokens) || has(self.maxOutputTokens)
                || has(self.maxTasks)
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentPeriodEnd:
                format: date-time
                type: string
              currentPeriodStart:
                format: date-time
                type: string
              finishedTasks:
                description: In this period.
                format: int64
                type: integer
              observedGeneration:
                format: int64
                type: integer
              runningTasks:
                description: Each counts by an estimate.
                format: int64
                type: integer
              used:
                description: By the Tasks that have finished in this period.
                properties:
                  costUSD:
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  inputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  outputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: taskrecords.kelos.dev
spec:
  group: kelos.dev
  names:
    kind: TaskRecord
    plural: taskrecords
    singular: taskrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.taskRef.name
      name: Task
      type: string
    - jsonPath: .spec.phase
      name: Phase
      type: string
    - jsonPath: .spec.usage.costUSD
      name: Cost
      type: string
    - jsonPath: .spec.completionTime
      name: Completed
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: One run of an agent, and what it has spent. It has the Task's
          labels, outlives it, and counts against TaskBudgets.
        properties:
          spec:
            properties:
              completionTime:
                format: date-time
                type: string
              model:
                type: string
              phase:
                type: string
              startTime:
                format: date-time
                type: string
              taskRef:
                properties:
                  name:
                    type: string
                  uid:
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
              ttlSecondsAfterCompletion:
                description: The record is deleted after this long. Unset means 30
                  days.
                format: int32
                minimum: 0
                type: integer
              type:
                type: string
              usage:
                properties:
                  costUSD:
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  inputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  outputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  unpricedTokens:
                    description: Those that costUSD leaves out, as of an evicted pod.
                    format: int64
                    minimum: 0
                    type: integer
                type: object
            required:
            - taskRef
            - completionTime
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: a TaskRecord's spec is immutable, but for adding its usage
              rule: self == oldSelf || (!has(oldSelf.usage) && has(self.usage) &&
                self.taskRef == oldSelf.taskRef && self.completionTime == oldSelf.completionTime)
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: tasks.kelos.dev
spec:
  conversion:
    strategy: None
  group: kelos.dev
  names:
    kind: Task
    plural: tasks
    singular: task
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec['worker.type','type']
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.branch
      name: Branch
      priority: 1
      type: string
    - jsonPath: .spec.dependsOn
      name: Depends On
      priority: 1
      type: string
    - jsonPath: .status.usage.costUSD
      name: Cost
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: One run of a coding agent, as a Job.
        properties:
          spec:
            properties:
              agentConfigRef:
                description: The older form of agentConfigRefs, for one AgentConfig.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              agentConfigRefs:
                description: AgentConfigs with instructions, plugins and MCP servers,
                  merged in this order.
                items:
                  properties:
                    name:
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                minItems: 1
                type: array
              branch:
                description: The branch to check out or create, or refs/pull/N/head.
                  One Task at a time has a branch of a Workspace.
                type: string
              credentials:
                description: How the agent signs in to its model.
                properties:
                  secretRef:
                    description: Its key is the name of the agent's variable, such
                      as ANTHROPIC_API_KEY.
                    properties:
                      name:
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  type:
                    enum:
                    - api-key
                    - oauth
                    - none
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: secretRef is needed unless type is none
                  rule: self.type == 'none' || has(self.secretRef)
              dependsOn:
                description: Tasks that must succeed first.
                items:
                  type: string
                type: array
              effort:
                description: How hard the model thinks, in the words of that agent.
                type: string
              image:
                description: In place of the operator's image for this type.
                type: string
              model:
                description: Empty for the agent's own default.
                type: string
              podFailurePolicy:
                description: As in a Job. Unset, an agent that fails is not run again,
                  and one that is evicted is, once.
                properties:
                  rules:
                    items:
                      properties:
                        action:
                          enum:
                          - FailJob
                          - Ignore
                          - Count
                          type: string
                        onExitCodes:
                          properties:
                            containerName:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              type: string
                            values:
                              items:
                                format: int32
                                type: integer
                              type: array
                          required:
                          - operator
                          - values
                          type: object
                        onPodConditions:
                          items:
                            properties:
                              status:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                      required:
                      - action
                      type: object
                    maxItems: 20
                    type: array
                required:
                - rules
                type: object
              podOverrides:
                description: Settings of the Task's pod.
                properties:
                  activeDeadlineSeconds:
                    description: The Task fails if its Job takes longer. Unset means
                      six hours.
                    format: int64
                    minimum: 1
                    type: integer
                  affinity:
                    description: As in a pod.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  containerSecurityContext:
                    description: The securityContext of the agent's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: More variables for the agent. Those that trimtab
                      sets win.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - volumeName
                              - path
                              - key
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  extraContainers:
                    description: They run beside the agent, and the Task ends only
                      when they have.
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: this name is kept for a container that trimtab
                              adds
                            rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                              ''remote-setup'', ''branch-setup'', ''workspace-files'',
                              ''plugin-setup'', ''skills-install''])'
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  extraInitContainers:
                    description: They run after the clone, and before the agent.
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: this name is kept for a container that trimtab
                              adds
                            rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                              ''remote-setup'', ''branch-setup'', ''workspace-files'',
                              ''plugin-setup'', ''skills-install''])'
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  imagePullSecrets:
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: For the Job and its pod. Those that trimtab sets
                      win.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    type: object
                  podSecurityContext:
                    description: The pod's securityContext.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Of the agent's container.
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  serviceAccountName:
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Of the agent's container.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumes:
                    description: As in a pod. The names workspace and kelos-* are
                      trimtab's.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              prompt:
                description: What the agent is to do. With dependsOn, a template over
                  .Deps.
                type: string
              ttlSecondsAfterFinished:
                description: A finished Task is deleted after this long; only its
                  Job, if it is cancelled or kept in Git. Unset keeps both.
                format: int32
                minimum: 0
                type: integer
              type:
                description: The coding agent, where there is no worker.
                enum:
                - claude-code
                - codex
                - gemini
                - opencode
                - cursor
                type: string
              upstreamRepo:
                description: The owner/repo that pull requests go to, where the Workspace
                  is a fork.
                type: string
              worker:
                description: The agent and its pod. Each field that is set here wins
                  over its namesake outside.
                properties:
                  agentConfigRefs:
                    description: AgentConfigs with instructions, plugins and MCP servers,
                      merged in this order.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    minItems: 1
                    type: array
                  credentials:
                    description: How the agent signs in to its model.
                    properties:
                      secretRef:
                        description: Its key is the name of the agent's variable,
                          such as ANTHROPIC_API_KEY.
                        properties:
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      type:
                        enum:
                        - api-key
                        - oauth
                        - none
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: secretRef is needed unless type is none
                      rule: self.type == 'none' || has(self.secretRef)
                  effort:
                    description: How hard the model thinks, in the words of that agent.
                    type: string
                  image:
                    description: In place of the operator's image for this type.
                    type: string
                  model:
                    description: Empty for the agent's own default.
                    type: string
                  podOverrides:
                    description: Settings of the Task's pod.
                    properties:
                      activeDeadlineSeconds:
                        description: The Task fails if its Job takes longer. Unset
                          means six hours.
                        format: int64
                        minimum: 1
                        type: integer
                      affinity:
                        description: As in a pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The securityContext of the agent's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: More variables for the agent. Those that trimtab
                          sets win.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - volumeName
                                  - path
                                  - key
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      extraContainers:
                        description: They run beside the agent, and the Task ends
                          only when they have.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      extraInitContainers:
                        description: They run after the clone, and before the agent.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      imagePullSecrets:
                        items:
                          properties:
                            name:
                              type: string
                          type: object
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: For the Job and its pod. Those that trimtab sets
                          win.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      podSecurityContext:
                        description: The pod's securityContext.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Of the agent's container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      serviceAccountName:
                        type: string
                      tolerations:
                        description: As in a pod.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Of the agent's container.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumes:
                        description: As in a pod. The names workspace and kelos-*
                          are trimtab's.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  type:
                    description: The coding agent.
                    enum:
                    - claude-code
                    - codex
                    - gemini
                    - opencode
                    - cursor
                    - ""
                    type: string
                  workspaceRef:
                    description: The Workspace to clone.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                type: object
              workerPoolRef:
                description: Refused. It is here so that a stored object keeps it.
                properties:
                  name:
                    type: string
                type: object
                x-kubernetes-validations:
                - message: trimtab has no worker pools; use worker
                  rule: "false"
              workspaceRef:
                description: The Workspace to clone.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
            required:
            - prompt
            type: object
            x-kubernetes-validations:
            - message: a Task's spec is immutable
              rule: self == oldSelf
            - message: worker.credentials or credentials is needed
              rule: has(self.workerPoolRef) || has(self.credentials) || (has(self.worker)
                && has(self.worker.credentials))
            - message: worker.type or type is needed
              rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker)
                && has(self.worker.type) && self.worker.type != '')
            - message: with worker, type and credentials belong inside it
              rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
            - message: give agentConfigRef or agentConfigRefs, not both
              rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
          status:
            default:
              observedGeneration: -1
            properties:
              blockedBy:
                description: The TaskBudget in whose line it waits.
                type: string
              completionTime:
                format: date-time
                type: string
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expired:
                description: Its TTL has taken its Job, and has spared the Task.
                type: boolean
              jobName:
                type: string
              message:
                description: The message of Ready.
                type: string
              observedGeneration:
                format: int64
                type: integer
              outputs:
                description: The lines that the agent reported.
                items:
                  type: string
                type: array
              phase:
                description: Waiting, Pending, Running, Succeeded or Failed.
                type: string
              podName:
                type: string
              restored:
                description: It has come out of a backup.
                type: boolean
              results:
                additionalProperties:
                  type: string
                description: 'Those of the form key: value.'
                type: object
              startTime:
                format: date-time
                type: string
              started:
                description: It may have a Job, and is never started again.
                type: boolean
              turn:
                description: 'On its branch: Waiting, Claimed or Held.'
                type: string
              usage:
                description: What the agent says that it has spent.
                properties:
                  costUSD:
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  inputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  outputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  unpricedTokens:
                    description: Those that costUSD leaves out, as of an evicted pod.
                    format: int64
                    minimum: 0
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec['worker.type','type']
      name: Type
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.branch
      name: Branch
      priority: 1
      type: string
    - jsonPath: .spec.dependsOn
      name: Depends On
      priority: 1
      type: string
    - jsonPath: .status.usage.costUSD
      name: Cost
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One run of a coding agent, as a Job.
        properties:
          spec:
            properties:
              agentConfigRef:
                description: The older form of agentConfigRefs, for one AgentConfig.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              agentConfigRefs:
                description: AgentConfigs with instructions, plugins and MCP servers,
                  merged in this order.
                items:
                  properties:
                    name:
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                minItems: 1
                type: array
              branch:
                description: The branch to check out or create, or refs/pull/N/head.
                  One Task at a time has a branch of a Workspace.
                type: string
              credentials:
                description: How the agent signs in to its model.
                properties:
                  secretRef:
                    description: Its key is the name of the agent's variable, such
                      as ANTHROPIC_API_KEY.
                    properties:
                      name:
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  type:
                    enum:
                    - api-key
                    - oauth
                    - none
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: secretRef is needed unless type is none
                  rule: self.type == 'none' || has(self.secretRef)
              dependsOn:
                description: Tasks that must succeed first.
                items:
                  type: string
                type: array
              effort:
                description: How hard the model thinks, in the words of that agent.
                type: string
              image:
                description: In place of the operator's image for this type.
                type: string
              model:
                description: Empty for the agent's own default.
                type: string
              podFailurePolicy:
                description: As in a Job. Unset, an agent that fails is not run again,
                  and one that is evicted is, once.
                properties:
                  rules:
                    items:
                      properties:
                        action:
                          enum:
                          - FailJob
                          - Ignore
                          - Count
                          type: string
                        onExitCodes:
                          properties:
                            containerName:
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              type: string
                            values:
                              items:
                                format: int32
                                type: integer
                              type: array
                          required:
                          - operator
                          - values
                          type: object
                        onPodConditions:
                          items:
                            properties:
                              status:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          type: array
                      required:
                      - action
                      type: object
                    maxItems: 20
                    type: array
                required:
                - rules
                type: object
              podOverrides:
                description: Settings of the Task's pod.
                properties:
                  activeDeadlineSeconds:
                    description: The Task fails if its Job takes longer. Unset means
                      six hours.
                    format: int64
                    minimum: 1
                    type: integer
                  affinity:
                    description: As in a pod.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  containerSecurityContext:
                    description: The securityContext of the agent's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: More variables for the agent. Those that trimtab
                      sets win.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - volumeName
                              - path
                              - key
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  extraContainers:
                    description: They run beside the agent, and the Task ends only
                      when they have.
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: this name is kept for a container that trimtab
                              adds
                            rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                              ''remote-setup'', ''branch-setup'', ''workspace-files'',
                              ''plugin-setup'', ''skills-install''])'
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  extraInitContainers:
                    description: They run after the clone, and before the agent.
                    items:
                      properties:
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: this name is kept for a container that trimtab
                              adds
                            rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                              ''remote-setup'', ''branch-setup'', ''workspace-files'',
                              ''plugin-setup'', ''skills-install''])'
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  imagePullSecrets:
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: For the Job and its pod. Those that trimtab sets
                      win.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    type: object
                  podSecurityContext:
                    description: The pod's securityContext.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Of the agent's container.
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  serviceAccountName:
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Of the agent's container.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumes:
                    description: As in a pod. The names workspace and kelos-* are
                      trimtab's.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              prompt:
                description: What the agent is to do. With dependsOn, a template over
                  .Deps.
                type: string
              ttlSecondsAfterFinished:
                description: A finished Task is deleted after this long; only its
                  Job, if it is cancelled or kept in Git. Unset keeps both.
                format: int32
                minimum: 0
                type: integer
              type:
                description: The coding agent, where there is no worker.
                enum:
                - claude-code
                - codex
                - gemini
                - opencode
                - cursor
                type: string
              upstreamRepo:
                description: The owner/repo that pull requests go to, where the Workspace
                  is a fork.
                type: string
              worker:
                description: The agent and its pod. Each field that is set here wins
                  over its namesake outside.
                properties:
                  agentConfigRefs:
                    description: AgentConfigs with instructions, plugins and MCP servers,
                      merged in this order.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    minItems: 1
                    type: array
                  credentials:
                    description: How the agent signs in to its model.
                    properties:
                      secretRef:
                        description: Its key is the name of the agent's variable,
                          such as ANTHROPIC_API_KEY.
                        properties:
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      type:
                        enum:
                        - api-key
                        - oauth
                        - none
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: secretRef is needed unless type is none
                      rule: self.type == 'none' || has(self.secretRef)
                  effort:
                    description: How hard the model thinks, in the words of that agent.
                    type: string
                  image:
                    description: In place of the operator's image for this type.
                    type: string
                  model:
                    description: Empty for the agent's own default.
                    type: string
                  podOverrides:
                    description: Settings of the Task's pod.
                    properties:
                      activeDeadlineSeconds:
                        description: The Task fails if its Job takes longer. Unset
                          means six hours.
                        format: int64
                        minimum: 1
                        type: integer
                      affinity:
                        description: As in a pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The securityContext of the agent's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: More variables for the agent. Those that trimtab
                          sets win.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - volumeName
                                  - path
                                  - key
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      extraContainers:
                        description: They run beside the agent, and the Task ends
                          only when they have.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      extraInitContainers:
                        description: They run after the clone, and before the agent.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      imagePullSecrets:
                        items:
                          properties:
                            name:
                              type: string
                          type: object
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: For the Job and its pod. Those that trimtab sets
                          win.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      podSecurityContext:
                        description: The pod's securityContext.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Of the agent's container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      serviceAccountName:
                        type: string
                      tolerations:
                        description: As in a pod.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Of the agent's container.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumes:
                        description: As in a pod. The names workspace and kelos-*
                          are trimtab's.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  type:
                    description: The coding agent.
                    enum:
                    - claude-code
                    - codex
                    - gemini
                    - opencode
                    - cursor
                    - ""
                    type: string
                  workspaceRef:
                    description: The Workspace to clone.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                type: object
              workerPoolRef:
                description: Refused. It is here so that a stored object keeps it.
                properties:
                  name:
                    type: string
                type: object
                x-kubernetes-validations:
                - message: trimtab has no worker pools; use worker
                  rule: "false"
              workspaceRef:
                description: The Workspace to clone.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
            required:
            - prompt
            type: object
            x-kubernetes-validations:
            - message: a Task's spec is immutable
              rule: self == oldSelf
            - message: worker.credentials or credentials is needed
              rule: has(self.workerPoolRef) || has(self.credentials) || (has(self.worker)
                && has(self.worker.credentials))
            - message: worker.type or type is needed
              rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker)
                && has(self.worker.type) && self.worker.type != '')
            - message: with worker, type and credentials belong inside it
              rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
            - message: give agentConfigRef or agentConfigRefs, not both
              rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
          status:
            default:
              observedGeneration: -1
            properties:
              blockedBy:
                description: The TaskBudget in whose line it waits.
                type: string
              completionTime:
                format: date-time
                type: string
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expired:
                description: Its TTL has taken its Job, and has spared the Task.
                type: boolean
              jobName:
                type: string
              message:
                description: The message of Ready.
                type: string
              observedGeneration:
                format: int64
                type: integer
              outputs:
                description: The lines that the agent reported.
                items:
                  type: string
                type: array
              phase:
                description: Waiting, Pending, Running, Succeeded or Failed.
                type: string
              podName:
                type: string
              restored:
                description: It has come out of a backup.
                type: boolean
              results:
                additionalProperties:
                  type: string
                description: 'Those of the form key: value.'
                type: object
              startTime:
                format: date-time
                type: string
              started:
                description: It may have a Job, and is never started again.
                type: boolean
              turn:
                description: 'On its branch: Waiting, Claimed or Held.'
                type: string
              usage:
                description: What the agent says that it has spent.
                properties:
                  costUSD:
                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  inputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  outputTokens:
                    format: int64
                    minimum: 0
                    type: integer
                  unpricedTokens:
                    description: Those that costUSD leaves out, as of an evicted pod.
                    format: int64
                    minimum: 0
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: taskspawners.kelos.dev
spec:
  conversion:
    strategy: None
  group: kelos.dev
  names:
    kind: TaskSpawner
    plural: taskspawners
    singular: taskspawner
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.taskTemplate['worker.workspaceRef','workspaceRef'].name
      name: Workspace
      type: string
    - jsonPath: .spec.suspend
      name: Suspend
      type: boolean
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.activeTasks
      name: Active
      type: integer
    - jsonPath: .status.totalDiscovered
      name: Discovered
      type: integer
    - jsonPath: .status.totalTasksCreated
      name: Tasks
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: Creates Tasks from issues, pull requests, a schedule or webhook
          deliveries.
        properties:
          spec:
            properties:
              credentials:
                description: In place of the template's. Each Task gets one of them,
                  at random.
                items:
                  properties:
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    secretRef:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type:
                      enum:
                      - api-key
                      - oauth
                      type: string
                  required:
                  - name
                  - type
                  - secretRef
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxConcurrency:
                description: Most unfinished Tasks at once; 0 for no limit.
                format: int32
                minimum: 0
                type: integer
              maxTotalTasks:
                description: Most Tasks ever; 0 for no limit.
                format: int32
                minimum: 0
                type: integer
              pollInterval:
                default: 5m
                description: Deprecated; use the source's own.
                type: string
              suspend:
                default: false
                description: Creates no Tasks, and starts none that wait. Those that
                  run go on.
                type: boolean
              taskTemplate:
                description: What each Task looks like.
                properties:
                  agentConfigRef:
                    description: The older form of agentConfigRefs, for one AgentConfig.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                  agentConfigRefs:
                    description: AgentConfigs with instructions, plugins and MCP servers,
                      merged in this order.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    minItems: 1
                    type: array
                  branch:
                    description: A template of the branch to check out or create.
                      One Task at a time has a branch of a Workspace.
                    type: string
                  contextSources:
                    description: Text that is fetched for each Task, and becomes .Context.<name>
                      in the templates.
                    items:
                      properties:
                        failurePolicy:
                          default: Fail
                          description: Whether a failed request gives no Task, or
                            empty text.
                          enum:
                          - Fail
                          - Ignore
                          type: string
                        http:
                          properties:
                            allowInsecure:
                              description: Allows plain http.
                              type: boolean
                            body:
                              description: A template.
                              type: string
                            githubAppAuth:
                              description: Sends the token of a GitHub App, unless
                                a header gives Authorization.
                              properties:
                                apiBaseURL:
                                  maxLength: 2048
                                  pattern: ^https://.+
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - secretRef
                              type: object
                            headers:
                              additionalProperties:
                                type: string
                              description: The values are templates.
                              type: object
                            headersFrom:
                              description: Headers from Secrets, which win over headers.
                              items:
                                properties:
                                  header:
                                    type: string
                                  secretKey:
                                    type: string
                                  secretName:
                                    type: string
                                required:
                                - header
                                - secretName
                                - secretKey
                                type: object
                              maxItems: 16
                              type: array
                            maxResponseBytes:
                              default: 32768
                              format: int32
                              maximum: 131072
                              minimum: 1
                              type: integer
                            method:
                              default: GET
                              enum:
                              - GET
                              - POST
                              type: string
                            responseFilter:
                              description: Picks one part of a JSON reply.
                              properties:
                                expression:
                                  type: string
                                type:
                                  enum:
                                  - JSONPath
                                  type: string
                              required:
                              - type
                              - expression
                              type: object
                            timeoutSeconds:
                              default: 10
                              format: int32
                              maximum: 60
                              minimum: 1
                              type: integer
                            url:
                              description: A template. An administrator must allow
                                its host.
                              type: string
                          required:
                          - url
                          type: object
                        name:
                          maxLength: 64
                          pattern: ^[a-zA-Z][a-zA-Z0-9_]*$
                          type: string
                      required:
                      - name
                      - http
                      type: object
                    maxItems: 8
                    type: array
                  credentials:
                    description: How the agent signs in to its model.
                    properties:
                      secretRef:
                        description: Its key is the name of the agent's variable,
                          such as ANTHROPIC_API_KEY.
                        properties:
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      type:
                        enum:
                        - api-key
                        - oauth
                        - none
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: secretRef is needed unless type is none
                      rule: self.type == 'none' || has(self.secretRef)
                  dependsOn:
                    description: Tasks that must succeed first.
                    items:
                      type: string
                    type: array
                  effort:
                    description: How hard the model thinks, in the words of that agent.
                    type: string
                  image:
                    description: In place of the operator's image for this type.
                    type: string
                  metadata:
                    description: For each Task. The values are templates.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  model:
                    description: Empty for the agent's own default.
                    type: string
                  nameTemplate:
                    description: A template of the Task's name. Items that give the
                      same name share one Task.
                    type: string
                  podFailurePolicy:
                    description: As in a Job. Unset, an agent that fails is not run
                      again, and one that is evicted is, once.
                    properties:
                      rules:
                        items:
                          properties:
                            action:
                              enum:
                              - FailJob
                              - Ignore
                              - Count
                              type: string
                            onExitCodes:
                              properties:
                                containerName:
                                  type: string
                                operator:
                                  enum:
                                  - In
                                  - NotIn
                                  type: string
                                values:
                                  items:
                                    format: int32
                                    type: integer
                                  type: array
                              required:
                              - operator
                              - values
                              type: object
                            onPodConditions:
                              items:
                                properties:
                                  status:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              type: array
                          required:
                          - action
                          type: object
                        maxItems: 20
                        type: array
                    required:
                    - rules
                    type: object
                  podOverrides:
                    description: Settings of the Task's pod.
                    properties:
                      activeDeadlineSeconds:
                        description: The Task fails if its Job takes longer. Unset
                          means six hours.
                        format: int64
                        minimum: 1
                        type: integer
                      affinity:
                        description: As in a pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The securityContext of the agent's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: More variables for the agent. Those that trimtab
                          sets win.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - volumeName
                                  - path
                                  - key
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      extraContainers:
                        description: They run beside the agent, and the Task ends
                          only when they have.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      extraInitContainers:
                        description: They run after the clone, and before the agent.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      imagePullSecrets:
                        items:
                          properties:
                            name:
                              type: string
                          type: object
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: For the Job and its pod. Those that trimtab sets
                          win.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      podSecurityContext:
                        description: The pod's securityContext.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Of the agent's container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      serviceAccountName:
                        type: string
                      tolerations:
                        description: As in a pod.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Of the agent's container.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumes:
                        description: As in a pod. The names workspace and kelos-*
                          are trimtab's.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  promptTemplate:
                    description: A Go template of the prompt. Empty for the title.
                    type: string
                  ttlSecondsAfterFinished:
                    description: A finished Task is deleted after this long; only
                      its Job, if it is cancelled or kept in Git. Unset keeps both.
                    format: int32
                    minimum: 0
                    type: integer
                  type:
                    description: The coding agent, where there is no worker.
                    enum:
                    - claude-code
                    - codex
                    - gemini
                    - opencode
                    - cursor
                    type: string
                  upstreamRepo:
                    description: The owner/repo that pull requests go to, where the
                      Workspace is a fork.
                    type: string
                  worker:
                    description: The agent and its pod. Each field that is set here
                      wins over its namesake outside.
                    properties:
                      agentConfigRefs:
                        description: AgentConfigs with instructions, plugins and MCP
                          servers, merged in this order.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        minItems: 1
                        type: array
                      credentials:
                        description: How the agent signs in to its model.
                        properties:
                          secretRef:
                            description: Its key is the name of the agent's variable,
                              such as ANTHROPIC_API_KEY.
                            properties:
                              name:
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          type:
                            enum:
                            - api-key
                            - oauth
                            - none
                            type: string
                        required:
                        - type
                        type: object
                        x-kubernetes-validations:
                        - message: secretRef is needed unless type is none
                          rule: self.type == 'none' || has(self.secretRef)
                      effort:
                        description: How hard the model thinks, in the words of that
                          agent.
                        type: string
                      image:
                        description: In place of the operator's image for this type.
                        type: string
                      model:
                        description: Empty for the agent's own default.
                        type: string
                      podOverrides:
                        description: Settings of the Task's pod.
                        properties:
                          activeDeadlineSeconds:
                            description: The Task fails if its Job takes longer. Unset
                              means six hours.
                            format: int64
                            minimum: 1
                            type: integer
                          affinity:
                            description: As in a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          containerSecurityContext:
                            description: The securityContext of the agent's container.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          env:
                            description: More variables for the agent. Those that
                              trimtab sets win.
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    fileKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        volumeName:
                                          type: string
                                      required:
                                      - volumeName
                                      - path
                                      - key
                                      type: object
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          extraContainers:
                            description: They run beside the agent, and the Task ends
                              only when they have.
                            items:
                              properties:
                                name:
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this name is kept for a container that
                                      trimtab adds
                                    rule: '!self.startsWith(''kelos-'') && !(self
                                      in [''git-clone'', ''remote-setup'', ''branch-setup'',
                                      ''workspace-files'', ''plugin-setup'', ''skills-install''])'
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          extraInitContainers:
                            description: They run after the clone, and before the
                              agent.
                            items:
                              properties:
                                name:
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this name is kept for a container that
                                      trimtab adds
                                    rule: '!self.startsWith(''kelos-'') && !(self
                                      in [''git-clone'', ''remote-setup'', ''branch-setup'',
                                      ''workspace-files'', ''plugin-setup'', ''skills-install''])'
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          imagePullSecrets:
                            items:
                              properties:
                                name:
                                  type: string
                              type: object
                            type: array
                          labels:
                            additionalProperties:
                              type: string
                            description: For the Job and its pod. Those that trimtab
                              sets win.
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          podSecurityContext:
                            description: The pod's securityContext.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          resources:
                            description: Of the agent's container.
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          serviceAccountName:
                            type: string
                          tolerations:
                            description: As in a pod.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          volumeMounts:
                            description: Of the agent's container.
                            items:
                              properties:
                                name:
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          volumes:
                            description: As in a pod. The names workspace and kelos-*
                              are trimtab's.
                            items:
                              properties:
                                name:
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                      type:
                        description: The coding agent.
                        enum:
                        - claude-code
                        - codex
                        - gemini
                        - opencode
                        - cursor
                        - ""
                        type: string
                      workspaceRef:
                        description: The Workspace to clone.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  workerPoolRef:
                    description: Refused. It is here so that a stored object keeps
                      it.
                    properties:
                      name:
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: trimtab has no worker pools; use worker
                      rule: "false"
                  workspaceRef:
                    description: The Workspace to clone.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: worker.type or type is needed
                  rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker)
                    && has(self.worker.type) && self.worker.type != '')
                - message: with worker, type and credentials belong inside it
                  rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
                - message: give agentConfigRef or agentConfigRefs, not both
                  rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
              when:
                description: Exactly one source.
                properties:
                  cron:
                    description: One Task for each tick.
                    properties:
                      schedule:
                        description: Five fields, or a name such as @daily, in UTC.
                        type: string
                    required:
                    - schedule
                    type: object
                  githubIssues:
                    description: One Task for each matching issue.
                    properties:
                      assignee:
                        description: A login, * for anyone, or none.
                        type: string
                      author:
                        description: The login of who opened it.
                        type: string
                      commentPolicy:
                        description: Commands in comments, and who is trusted. Any
                          one of the three grants is enough; with none, it is those
                          with write access, and on a private repository everyone.
                        properties:
                          allowedTeams:
                            description: Each as org/team-slug.
                            items:
                              pattern: ^[^/]+/[^/]+$
                              type: string
                            type: array
                          allowedUsers:
                            description: Logins. A bot is trusted only if it is here.
                            items:
                              type: string
                            type: array
                          excludeComments:
                            description: Lines that exclude the item.
                            items:
                              type: string
                            type: array
                          minimumPermission:
                            enum:
                            - read
                            - triage
                            - write
                            - maintain
                            - admin
                            type: string
                          triggerComment:
                            description: A line that includes the item. A newer one
                              starts a finished Task again.
                            type: string
                        type: object
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      excludeComments:
                        description: Deprecated; use commentPolicy.
                        items:
                          type: string
                        type: array
                      excludeLabels:
                        description: It must have none of these.
                        items:
                          type: string
                        type: array
                      labels:
                        description: It must have all of these.
                        items:
                          type: string
                        type: array
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      priorityLabels:
                        description: Items with an earlier one of these are spawned
                          first.
                        items:
                          type: string
                        type: array
                      repo:
                        description: owner/repo or a URL, in place of the Workspace's.
                          The host stays the Workspace's.
                        type: string
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      state:
                        default: open
                        enum:
                        - open
                        - closed
                        - all
                        type: string
                      triggerComment:
                        description: Deprecated; use commentPolicy.
                        type: string
                      types:
                        default:
                        - issues
                        description: issues, pulls or both.
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: with commentPolicy, triggerComment and excludeComments
                        belong inside it
                      rule: '!has(self.commentPolicy) || ((!has(self.triggerComment)
                        || size(self.triggerComment) == 0) && (!has(self.excludeComments)
                        || size(self.excludeComments) == 0))'
                    - message: an issue has no commit for reporting.checks
                      rule: '!has(self.reporting) || !has(self.reporting.checks)'
                  githubPullRequests:
                    description: One Task for each matching pull request.
                    properties:
                      author:
                        description: The login of who opened it.
                        type: string
                      commentPolicy:
                        description: Commands in comments, and who is trusted. Any
                          one of the three grants is enough; with none, it is those
                          with write access, and on a private repository everyone.
                        properties:
                          allowedTeams:
                            description: Each as org/team-slug.
                            items:
                              pattern: ^[^/]+/[^/]+$
                              type: string
                            type: array
                          allowedUsers:
                            description: Logins. A bot is trusted only if it is here.
                            items:
                              type: string
                            type: array
                          excludeComments:
                            description: Lines that exclude the item.
                            items:
                              type: string
                            type: array
                          minimumPermission:
                            enum:
                            - read
                            - triage
                            - write
                            - maintain
                            - admin
                            type: string
                          triggerComment:
                            description: A line that includes the item. A newer one
                              starts a finished Task again.
                            type: string
                        type: object
                      draft:
                        description: Unset matches both.
                        type: boolean
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      excludeComments:
                        description: Deprecated; use commentPolicy.
                        items:
                          type: string
                        type: array
                      excludeLabels:
                        description: It must have none of these.
                        items:
                          type: string
                        type: array
                      filePatterns:
                        description: Globs with **. Of the changed files that are
                          not excluded, one must be included.
                        properties:
                          exclude:
                            items:
                              type: string
                            type: array
                          include:
                            items:
                              type: string
                            type: array
                        type: object
                      labels:
                        description: It must have all of these.
                        items:
                          type: string
                        type: array
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      priorityLabels:
                        description: Items with an earlier one of these are spawned
                          first.
                        items:
                          type: string
                        type: array
                      repo:
                        description: owner/repo or a URL, in place of the Workspace's.
                          The host stays the Workspace's.
                        type: string
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      reviewState:
                        default: any
                        description: Of the reviews of the head commit.
                        enum:
                        - approved
                        - changes_requested
                        - any
                        type: string
                      state:
                        default: open
                        enum:
                        - open
                        - closed
                        - all
                        type: string
                      triggerComment:
                        description: Deprecated; use commentPolicy.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: with commentPolicy, triggerComment and excludeComments
                        belong inside it
                      rule: '!has(self.commentPolicy) || ((!has(self.triggerComment)
                        || size(self.triggerComment) == 0) && (!has(self.excludeComments)
                        || size(self.excludeComments) == 0))'
                  githubWebhook:
                    description: One Task for each matching delivery from GitHub to
                      trimtab receive.
                    properties:
                      events:
                        description: Such as issues, issue_comment or push.
                        items:
                          type: string
                        maxItems: 100
                        minItems: 1
                        type: array
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      filters:
                        description: If there are any, an event must pass one of them.
                        items:
                          properties:
                            action:
                              type: string
                            allowedTeams:
                              description: Each as org/team-slug.
                              items:
                                pattern: ^[^/]+/[^/]+$
                                type: string
                              type: array
                            allowedUsers:
                              description: Logins. A bot is trusted only if it is
                                here.
                              items:
                                type: string
                              type: array
                            author:
                              description: The login of the sender, who is thereby
                                trusted.
                              type: string
                            bodyContains:
                              description: In the comment or review if there is one,
                                else in the item.
                              type: string
                            bodyPattern:
                              description: A regular expression for the same text.
                              maxLength: 1024
                              type: string
                            branch:
                              description: A glob.
                              type: string
                            checkName:
                              description: A glob, for check_run.
                              type: string
                            commentOn:
                              description: For issue_comment.
                              enum:
                              - Issue
                              - PullRequest
                              - ""
                              type: string
                            conclusion:
                              description: For check_run.
                              enum:
                              - success
                              - failure
                              - cancelled
                              - timed_out
                              - action_required
                              - neutral
                              - skipped
                              - stale
                              type: string
                            draft:
                              type: boolean
                            event:
                              type: string
                            excludeAuthors:
                              description: Logins to pass over.
                              items:
                                type: string
                              type: array
                            excludeBodyPatterns:
                              description: None of these may match it.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 10
                              type: array
                            excludeLabels:
                              description: It must have none of these.
                              items:
                                type: string
                              type: array
                            filePatterns:
                              description: Globs with **. Of the changed files that
                                are not excluded, one must be included.
                              properties:
                                exclude:
                                  items:
                                    type: string
                                  type: array
                                include:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            labels:
                              description: It must have all of these.
                              items:
                                type: string
                              type: array
                            minimumPermission:
                              enum:
                              - read
                              - triage
                              - write
                              - maintain
                              - admin
                              type: string
                            state:
                              type: string
                            tag:
                              description: A glob.
                              type: string
                          required:
                          - event
                          type: object
                        type: array
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      repository:
                        description: owner/repo; empty for any.
                        type: string
                    required:
                    - events
                    type: object
                    x-kubernetes-validations:
                    - message: reporting.checks needs a pull request event
                      rule: '!has(self.reporting) || !has(self.reporting.checks) ||
                        ''pull_request'' in self.events || ''pull_request_review''
                        in self.events || ''pull_request_review_comment'' in self.events
                        || ''pull_request_target'' in self.events'
                  jira:
                    description: One Task for each matching Jira issue.
                    properties:
                      baseUrl:
                        pattern: ^https?://.+
                        type: string
                      jql:
                        description: Narrows and orders its issues.
                        type: string
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      project:
                        description: The project's key.
                        type: string
                      secretRef:
                        description: Holds JIRA_TOKEN and, for Jira Cloud, JIRA_USER.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - baseUrl
                    - project
                    - secretRef
                    type: object
                  linearWebhook:
                    description: One Task for each matching delivery from Linear to
                      trimtab receive.
                    properties:
                      filters:
                        description: If there are any, an event must pass one of them.
                        items:
                          properties:
                            action:
                              enum:
                              - create
                              - update
                              - remove
                              - ""
                              type: string
                            excludeLabels:
                              description: It must have none of these.
                              items:
                                type: string
                              type: array
                            labels:
                              description: It must have all of these.
                              items:
                                type: string
                              type: array
                            states:
                              description: It must be in one of these.
                              items:
                                type: string
                              type: array
                            type:
                              type: string
                          type: object
                        type: array
                      types:
                        description: Such as Issue or Comment.
                        items:
                          type: string
                        minItems: 1
                        type: array
                    required:
                    - types
                    type: object
                  slack:
                    description: Refused. It is here so that a stored object keeps
                      it.
                    properties:
                      botMessagePolicy:
                        type: string
                      channels:
                        items:
                          type: string
                        type: array
                      excludePatterns:
                        items:
                          type: string
                        type: array
                      triggers:
                        items:
                          properties:
                            mentionOptional:
                              type: boolean
                            pattern:
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - message: trimtab has no Slack source
                      rule: "false"
                  webhook:
                    description: One Task for each matching JSON document that is
                      posted to trimtab receive.
                    properties:
                      excludeFilters:
                        description: None may match.
                        items:
                          properties:
                            field:
                              description: A JSONPath.
                              type: string
                            pattern:
                              description: A regular expression.
                              type: string
                            value:
                              type: string
                          required:
                          - field
                          type: object
                          x-kubernetes-validations:
                          - message: give exactly one of value and pattern
                            rule: has(self.value) != (has(self.pattern) && self.pattern
                              != '')
                        type: array
                      fieldMapping:
                        additionalProperties:
                          type: string
                        description: A JSONPath for each variable of the templates.
                        type: object
                        x-kubernetes-validations:
                        - message: id is needed
                          rule: '''id'' in self'
                      filters:
                        description: All must match.
                        items:
                          properties:
                            field:
                              description: A JSONPath.
                              type: string
                            pattern:
                              description: A regular expression.
                              type: string
                            value:
                              type: string
                          required:
                          - field
                          type: object
                          x-kubernetes-validations:
                          - message: give exactly one of value and pattern
                            rule: has(self.value) != (has(self.pattern) && self.pattern
                              != '')
                        type: array
                      source:
                        description: The last part of the path /webhook/<source>.
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                        type: string
                    required:
                    - source
                    - fieldMapping
                    type: object
                type: object
            required:
            - when
            - taskTemplate
            type: object
            x-kubernetes-validations:
            - message: a GitHub or Linear source needs taskTemplate.worker.workspaceRef
                or taskTemplate.workspaceRef
              rule: has(self.taskTemplate.workspaceRef) || has(self.taskTemplate.workerPoolRef)
                || (has(self.taskTemplate.worker) && has(self.taskTemplate.worker.workspaceRef))
                || !(has(self.when.githubIssues) || has(self.when.githubPullRequests)
                || has(self.when.githubWebhook) || has(self.when.linearWebhook))
            - message: give credentials either in taskTemplate or as spec.credentials
              rule: has(self.taskTemplate.workerPoolRef) || has(self.credentials)
                != (has(self.taskTemplate.credentials) || (has(self.taskTemplate.worker)
                && has(self.taskTemplate.worker.credentials)))
          status:
            default:
              observedGeneration: -1
            properties:
              activeTasks:
                format: int64
                type: integer
              attempts:
                additionalProperties:
                  properties:
                    ended:
                      format: date-time
                      type: string
                    failures:
                      description: Runs in a row that were not seen to succeed.
                      format: int64
                      type: integer
                    gone:
                      format: date-time
                      type: string
                  type: object
                description: By the name of its Task, what decides when a polled item
                  may start again.
                type: object
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cronJobName:
                type: string
              deploymentName:
                type: string
              existingTasks:
                description: The Tasks that a restore must bring back.
                format: int64
                type: integer
              lastDiscoveryTime:
                format: date-time
                type: string
              message:
                description: The message of Ready.
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Pending, Running, Suspended or Failed.
                type: string
              receiverTime:
                description: When a receiver last said that it serves this.
                format: date-time
                type: string
              totalDiscovered:
                description: Items that the last cycle found.
                format: int64
                type: integer
              totalDropped:
                description: Deliveries that came at a limit or during a suspension.
                format: int64
                type: integer
              totalTasksCreated:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.taskTemplate['worker.workspaceRef','workspaceRef'].name
      name: Workspace
      type: string
    - jsonPath: .spec.suspend
      name: Suspend
      type: boolean
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.activeTasks
      name: Active
      type: integer
    - jsonPath: .status.totalDiscovered
      name: Discovered
      type: integer
    - jsonPath: .status.totalTasksCreated
      name: Tasks
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Creates Tasks from issues, pull requests, a schedule or webhook
          deliveries.
        properties:
          spec:
            properties:
              credentials:
                description: In place of the template's. Each Task gets one of them,
                  at random.
                items:
                  properties:
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    secretRef:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type:
                      enum:
                      - api-key
                      - oauth
                      type: string
                  required:
                  - name
                  - type
                  - secretRef
                  type: object
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              maxConcurrency:
                description: Most unfinished Tasks at once; 0 for no limit.
                format: int32
                minimum: 0
                type: integer
              maxTotalTasks:
                description: Most Tasks ever; 0 for no limit.
                format: int32
                minimum: 0
                type: integer
              pollInterval:
                default: 5m
                description: Deprecated; use the source's own.
                type: string
              suspend:
                default: false
                description: Creates no Tasks, and starts none that wait. Those that
                  run go on.
                type: boolean
              taskTemplate:
                description: What each Task looks like.
                properties:
                  agentConfigRef:
                    description: The older form of agentConfigRefs, for one AgentConfig.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                  agentConfigRefs:
                    description: AgentConfigs with instructions, plugins and MCP servers,
                      merged in this order.
                    items:
                      properties:
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    minItems: 1
                    type: array
                  branch:
                    description: A template of the branch to check out or create.
                      One Task at a time has a branch of a Workspace.
                    type: string
                  contextSources:
                    description: Text that is fetched for each Task, and becomes .Context.<name>
                      in the templates.
                    items:
                      properties:
                        failurePolicy:
                          default: Fail
                          description: Whether a failed request gives no Task, or
                            empty text.
                          enum:
                          - Fail
                          - Ignore
                          type: string
                        http:
                          properties:
                            allowInsecure:
                              description: Allows plain http.
                              type: boolean
                            body:
                              description: A template.
                              type: string
                            githubAppAuth:
                              description: Sends the token of a GitHub App, unless
                                a header gives Authorization.
                              properties:
                                apiBaseURL:
                                  maxLength: 2048
                                  pattern: ^https://.+
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - secretRef
                              type: object
                            headers:
                              additionalProperties:
                                type: string
                              description: The values are templates.
                              type: object
                            headersFrom:
                              description: Headers from Secrets, which win over headers.
                              items:
                                properties:
                                  header:
                                    type: string
                                  secretKey:
                                    type: string
                                  secretName:
                                    type: string
                                required:
                                - header
                                - secretName
                                - secretKey
                                type: object
                              maxItems: 16
                              type: array
                            maxResponseBytes:
                              default: 32768
                              format: int32
                              maximum: 131072
                              minimum: 1
                              type: integer
                            method:
                              default: GET
                              enum:
                              - GET
                              - POST
                              type: string
                            responseFilter:
                              description: Picks one part of a JSON reply.
                              properties:
                                expression:
                                  type: string
                                type:
                                  enum:
                                  - JSONPath
                                  type: string
                              required:
                              - type
                              - expression
                              type: object
                            timeoutSeconds:
                              default: 10
                              format: int32
                              maximum: 60
                              minimum: 1
                              type: integer
                            url:
                              description: A template. An administrator must allow
                                its host.
                              type: string
                          required:
                          - url
                          type: object
                        name:
                          maxLength: 64
                          pattern: ^[a-zA-Z][a-zA-Z0-9_]*$
                          type: string
                      required:
                      - name
                      - http
                      type: object
                    maxItems: 8
                    type: array
                  credentials:
                    description: How the agent signs in to its model.
                    properties:
                      secretRef:
                        description: Its key is the name of the agent's variable,
                          such as ANTHROPIC_API_KEY.
                        properties:
                          name:
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      type:
                        enum:
                        - api-key
                        - oauth
                        - none
                        type: string
                    required:
                    - type
                    type: object
                    x-kubernetes-validations:
                    - message: secretRef is needed unless type is none
                      rule: self.type == 'none' || has(self.secretRef)
                  dependsOn:
                    description: Tasks that must succeed first.
                    items:
                      type: string
                    type: array
                  effort:
                    description: How hard the model thinks, in the words of that agent.
                    type: string
                  image:
                    description: In place of the operator's image for this type.
                    type: string
                  metadata:
                    description: For each Task. The values are templates.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                    type: object
                  model:
                    description: Empty for the agent's own default.
                    type: string
                  nameTemplate:
                    description: A template of the Task's name. Items that give the
                      same name share one Task.
                    type: string
                  podFailurePolicy:
                    description: As in a Job. Unset, an agent that fails is not run
                      again, and one that is evicted is, once.
                    properties:
                      rules:
                        items:
                          properties:
                            action:
                              enum:
                              - FailJob
                              - Ignore
                              - Count
                              type: string
                            onExitCodes:
                              properties:
                                containerName:
                                  type: string
                                operator:
                                  enum:
                                  - In
                                  - NotIn
                                  type: string
                                values:
                                  items:
                                    format: int32
                                    type: integer
                                  type: array
                              required:
                              - operator
                              - values
                              type: object
                            onPodConditions:
                              items:
                                properties:
                                  status:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              type: array
                          required:
                          - action
                          type: object
                        maxItems: 20
                        type: array
                    required:
                    - rules
                    type: object
                  podOverrides:
                    description: Settings of the Task's pod.
                    properties:
                      activeDeadlineSeconds:
                        description: The Task fails if its Job takes longer. Unset
                          means six hours.
                        format: int64
                        minimum: 1
                        type: integer
                      affinity:
                        description: As in a pod.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The securityContext of the agent's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: More variables for the agent. Those that trimtab
                          sets win.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - volumeName
                                  - path
                                  - key
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        type: array
                      extraContainers:
                        description: They run beside the agent, and the Task ends
                          only when they have.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      extraInitContainers:
                        description: They run after the clone, and before the agent.
                        items:
                          properties:
                            name:
                              maxLength: 63
                              minLength: 1
                              type: string
                              x-kubernetes-validations:
                              - message: this name is kept for a container that trimtab
                                  adds
                                rule: '!self.startsWith(''kelos-'') && !(self in [''git-clone'',
                                  ''remote-setup'', ''branch-setup'', ''workspace-files'',
                                  ''plugin-setup'', ''skills-install''])'
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 8
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      imagePullSecrets:
                        items:
                          properties:
                            name:
                              type: string
                          type: object
                        type: array
                      labels:
                        additionalProperties:
                          type: string
                        description: For the Job and its pod. Those that trimtab sets
                          win.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        type: object
                      podSecurityContext:
                        description: The pod's securityContext.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Of the agent's container.
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      serviceAccountName:
                        type: string
                      tolerations:
                        description: As in a pod.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Of the agent's container.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumes:
                        description: As in a pod. The names workspace and kelos-*
                          are trimtab's.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  promptTemplate:
                    description: A Go template of the prompt. Empty for the title.
                    type: string
                  ttlSecondsAfterFinished:
                    description: A finished Task is deleted after this long; only
                      its Job, if it is cancelled or kept in Git. Unset keeps both.
                    format: int32
                    minimum: 0
                    type: integer
                  type:
                    description: The coding agent, where there is no worker.
                    enum:
                    - claude-code
                    - codex
                    - gemini
                    - opencode
                    - cursor
                    type: string
                  upstreamRepo:
                    description: The owner/repo that pull requests go to, where the
                      Workspace is a fork.
                    type: string
                  worker:
                    description: The agent and its pod. Each field that is set here
                      wins over its namesake outside.
                    properties:
                      agentConfigRefs:
                        description: AgentConfigs with instructions, plugins and MCP
                          servers, merged in this order.
                        items:
                          properties:
                            name:
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        minItems: 1
                        type: array
                      credentials:
                        description: How the agent signs in to its model.
                        properties:
                          secretRef:
                            description: Its key is the name of the agent's variable,
                              such as ANTHROPIC_API_KEY.
                            properties:
                              name:
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          type:
                            enum:
                            - api-key
                            - oauth
                            - none
                            type: string
                        required:
                        - type
                        type: object
                        x-kubernetes-validations:
                        - message: secretRef is needed unless type is none
                          rule: self.type == 'none' || has(self.secretRef)
                      effort:
                        description: How hard the model thinks, in the words of that
                          agent.
                        type: string
                      image:
                        description: In place of the operator's image for this type.
                        type: string
                      model:
                        description: Empty for the agent's own default.
                        type: string
                      podOverrides:
                        description: Settings of the Task's pod.
                        properties:
                          activeDeadlineSeconds:
                            description: The Task fails if its Job takes longer. Unset
                              means six hours.
                            format: int64
                            minimum: 1
                            type: integer
                          affinity:
                            description: As in a pod.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          containerSecurityContext:
                            description: The securityContext of the agent's container.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          env:
                            description: More variables for the agent. Those that
                              trimtab sets win.
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                    fileKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        volumeName:
                                          type: string
                                      required:
                                      - volumeName
                                      - path
                                      - key
                                      type: object
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          extraContainers:
                            description: They run beside the agent, and the Task ends
                              only when they have.
                            items:
                              properties:
                                name:
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this name is kept for a container that
                                      trimtab adds
                                    rule: '!self.startsWith(''kelos-'') && !(self
                                      in [''git-clone'', ''remote-setup'', ''branch-setup'',
                                      ''workspace-files'', ''plugin-setup'', ''skills-install''])'
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          extraInitContainers:
                            description: They run after the clone, and before the
                              agent.
                            items:
                              properties:
                                name:
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                  x-kubernetes-validations:
                                  - message: this name is kept for a container that
                                      trimtab adds
                                    rule: '!self.startsWith(''kelos-'') && !(self
                                      in [''git-clone'', ''remote-setup'', ''branch-setup'',
                                      ''workspace-files'', ''plugin-setup'', ''skills-install''])'
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 8
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          imagePullSecrets:
                            items:
                              properties:
                                name:
                                  type: string
                              type: object
                            type: array
                          labels:
                            additionalProperties:
                              type: string
                            description: For the Job and its pod. Those that trimtab
                              sets win.
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          podSecurityContext:
                            description: The pod's securityContext.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          resources:
                            description: Of the agent's container.
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          serviceAccountName:
                            type: string
                          tolerations:
                            description: As in a pod.
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          volumeMounts:
                            description: Of the agent's container.
                            items:
                              properties:
                                name:
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                          volumes:
                            description: As in a pod. The names workspace and kelos-*
                              are trimtab's.
                            items:
                              properties:
                                name:
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            type: array
                        type: object
                      type:
                        description: The coding agent.
                        enum:
                        - claude-code
                        - codex
                        - gemini
                        - opencode
                        - cursor
                        - ""
                        type: string
                      workspaceRef:
                        description: The Workspace to clone.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  workerPoolRef:
                    description: Refused. It is here so that a stored object keeps
                      it.
                    properties:
                      name:
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: trimtab has no worker pools; use worker
                      rule: "false"
                  workspaceRef:
                    description: The Workspace to clone.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: worker.type or type is needed
                  rule: has(self.workerPoolRef) || has(self.type) || (has(self.worker)
                    && has(self.worker.type) && self.worker.type != '')
                - message: with worker, type and credentials belong inside it
                  rule: '!has(self.worker) || !(has(self.type) || has(self.credentials))'
                - message: give agentConfigRef or agentConfigRefs, not both
                  rule: '!(has(self.agentConfigRef) && has(self.agentConfigRefs))'
              when:
                description: Exactly one source.
                properties:
                  cron:
                    description: One Task for each tick.
                    properties:
                      schedule:
                        description: Five fields, or a name such as @daily, in UTC.
                        type: string
                    required:
                    - schedule
                    type: object
                  githubIssues:
                    description: One Task for each matching issue.
                    properties:
                      assignee:
                        description: A login, * for anyone, or none.
                        type: string
                      author:
                        description: The login of who opened it.
                        type: string
                      commentPolicy:
                        description: Commands in comments, and who is trusted. Any
                          one of the three grants is enough; with none, it is those
                          with write access, and on a private repository everyone.
                        properties:
                          allowedTeams:
                            description: Each as org/team-slug.
                            items:
                              pattern: ^[^/]+/[^/]+$
                              type: string
                            type: array
                          allowedUsers:
                            description: Logins. A bot is trusted only if it is here.
                            items:
                              type: string
                            type: array
                          excludeComments:
                            description: Lines that exclude the item.
                            items:
                              type: string
                            type: array
                          minimumPermission:
                            enum:
                            - read
                            - triage
                            - write
                            - maintain
                            - admin
                            type: string
                          triggerComment:
                            description: A line that includes the item. A newer one
                              starts a finished Task again.
                            type: string
                        type: object
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      excludeComments:
                        description: Deprecated; use commentPolicy.
                        items:
                          type: string
                        type: array
                      excludeLabels:
                        description: It must have none of these.
                        items:
                          type: string
                        type: array
                      labels:
                        description: It must have all of these.
                        items:
                          type: string
                        type: array
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      priorityLabels:
                        description: Items with an earlier one of these are spawned
                          first.
                        items:
                          type: string
                        type: array
                      repo:
                        description: owner/repo or a URL, in place of the Workspace's.
                          The host stays the Workspace's.
                        type: string
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      state:
                        default: open
                        enum:
                        - open
                        - closed
                        - all
                        type: string
                      triggerComment:
                        description: Deprecated; use commentPolicy.
                        type: string
                      types:
                        default:
                        - issues
                        description: issues, pulls or both.
                        items:
                          type: string
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: with commentPolicy, triggerComment and excludeComments
                        belong inside it
                      rule: '!has(self.commentPolicy) || ((!has(self.triggerComment)
                        || size(self.triggerComment) == 0) && (!has(self.excludeComments)
                        || size(self.excludeComments) == 0))'
                    - message: an issue has no commit for reporting.checks
                      rule: '!has(self.reporting) || !has(self.reporting.checks)'
                  githubPullRequests:
                    description: One Task for each matching pull request.
                    properties:
                      author:
                        description: The login of who opened it.
                        type: string
                      commentPolicy:
                        description: Commands in comments, and who is trusted. Any
                          one of the three grants is enough; with none, it is those
                          with write access, and on a private repository everyone.
                        properties:
                          allowedTeams:
                            description: Each as org/team-slug.
                            items:
                              pattern: ^[^/]+/[^/]+$
                              type: string
                            type: array
                          allowedUsers:
                            description: Logins. A bot is trusted only if it is here.
                            items:
                              type: string
                            type: array
                          excludeComments:
                            description: Lines that exclude the item.
                            items:
                              type: string
                            type: array
                          minimumPermission:
                            enum:
                            - read
                            - triage
                            - write
                            - maintain
                            - admin
                            type: string
                          triggerComment:
                            description: A line that includes the item. A newer one
                              starts a finished Task again.
                            type: string
                        type: object
                      draft:
                        description: Unset matches both.
                        type: boolean
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      excludeComments:
                        description: Deprecated; use commentPolicy.
                        items:
                          type: string
                        type: array
                      excludeLabels:
                        description: It must have none of these.
                        items:
                          type: string
                        type: array
                      filePatterns:
                        description: Globs with **. Of the changed files that are
                          not excluded, one must be included.
                        properties:
                          exclude:
                            items:
                              type: string
                            type: array
                          include:
                            items:
                              type: string
                            type: array
                        type: object
                      labels:
                        description: It must have all of these.
                        items:
                          type: string
                        type: array
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      priorityLabels:
                        description: Items with an earlier one of these are spawned
                          first.
                        items:
                          type: string
                        type: array
                      repo:
                        description: owner/repo or a URL, in place of the Workspace's.
                          The host stays the Workspace's.
                        type: string
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      reviewState:
                        default: any
                        description: Of the reviews of the head commit.
                        enum:
                        - approved
                        - changes_requested
                        - any
                        type: string
                      state:
                        default: open
                        enum:
                        - open
                        - closed
                        - all
                        type: string
                      triggerComment:
                        description: Deprecated; use commentPolicy.
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: with commentPolicy, triggerComment and excludeComments
                        belong inside it
                      rule: '!has(self.commentPolicy) || ((!has(self.triggerComment)
                        || size(self.triggerComment) == 0) && (!has(self.excludeComments)
                        || size(self.excludeComments) == 0))'
                  githubWebhook:
                    description: One Task for each matching delivery from GitHub to
                      trimtab receive.
                    properties:
                      events:
                        description: Such as issues, issue_comment or push.
                        items:
                          type: string
                        maxItems: 100
                        minItems: 1
                        type: array
                      excludeAuthors:
                        description: Logins to pass over.
                        items:
                          type: string
                        type: array
                      filters:
                        description: If there are any, an event must pass one of them.
                        items:
                          properties:
                            action:
                              type: string
                            allowedTeams:
                              description: Each as org/team-slug.
                              items:
                                pattern: ^[^/]+/[^/]+$
                                type: string
                              type: array
                            allowedUsers:
                              description: Logins. A bot is trusted only if it is
                                here.
                              items:
                                type: string
                              type: array
                            author:
                              description: The login of the sender, who is thereby
                                trusted.
                              type: string
                            bodyContains:
                              description: In the comment or review if there is one,
                                else in the item.
                              type: string
                            bodyPattern:
                              description: A regular expression for the same text.
                              maxLength: 1024
                              type: string
                            branch:
                              description: A glob.
                              type: string
                            checkName:
                              description: A glob, for check_run.
                              type: string
                            commentOn:
                              description: For issue_comment.
                              enum:
                              - Issue
                              - PullRequest
                              - ""
                              type: string
                            conclusion:
                              description: For check_run.
                              enum:
                              - success
                              - failure
                              - cancelled
                              - timed_out
                              - action_required
                              - neutral
                              - skipped
                              - stale
                              type: string
                            draft:
                              type: boolean
                            event:
                              type: string
                            excludeAuthors:
                              description: Logins to pass over.
                              items:
                                type: string
                              type: array
                            excludeBodyPatterns:
                              description: None of these may match it.
                              items:
                                maxLength: 1024
                                type: string
                              maxItems: 10
                              type: array
                            excludeLabels:
                              description: It must have none of these.
                              items:
                                type: string
                              type: array
                            filePatterns:
                              description: Globs with **. Of the changed files that
                                are not excluded, one must be included.
                              properties:
                                exclude:
                                  items:
                                    type: string
                                  type: array
                                include:
                                  items:
                                    type: string
                                  type: array
                              type: object
                            labels:
                              description: It must have all of these.
                              items:
                                type: string
                              type: array
                            minimumPermission:
                              enum:
                              - read
                              - triage
                              - write
                              - maintain
                              - admin
                              type: string
                            state:
                              type: string
                            tag:
                              description: A glob.
                              type: string
                          required:
                          - event
                          type: object
                        type: array
                      reporting:
                        description: Shows the Task's state on GitHub.
                        properties:
                          checks:
                            description: A check run on the head commit of a pull
                              request.
                            properties:
                              name:
                                maxLength: 100
                                type: string
                            type: object
                          comments:
                            properties:
                              mode:
                                default: PerTask
                                description: A comment for each Task, or one for all
                                  of this spawner's Tasks on an item.
                                enum:
                                - PerTask
                                - Sticky
                                type: string
                            type: object
                          enabled:
                            description: The older way to turn comments on.
                            type: boolean
                        type: object
                      repository:
                        description: owner/repo; empty for any.
                        type: string
                    required:
                    - events
                    type: object
                    x-kubernetes-validations:
                    - message: reporting.checks needs a pull request event
                      rule: '!has(self.reporting) || !has(self.reporting.checks) ||
                        ''pull_request'' in self.events || ''pull_request_review''
                        in self.events || ''pull_request_review_comment'' in self.events
                        || ''pull_request_target'' in self.events'
                  jira:
                    description: One Task for each matching Jira issue.
                    properties:
                      baseUrl:
                        pattern: ^https?://.+
                        type: string
                      jql:
                        description: Narrows and orders its issues.
                        type: string
                      pollInterval:
                        description: Such as 90s or 5m; in place of spec.pollInterval.
                        type: string
                      project:
                        description: The project's key.
                        type: string
                      secretRef:
                        description: Holds JIRA_TOKEN and, for Jira Cloud, JIRA_USER.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - baseUrl
                    - project
                    - secretRef
                    type: object
                  linearWebhook:
                    description: One Task for each matching delivery from Linear to
                      trimtab receive.
                    properties:
                      filters:
                        description: If there are any, an event must pass one of them.
                        items:
                          properties:
                            action:
                              enum:
                              - create
                              - update
                              - remove
                              - ""
                              type: string
                            excludeLabels:
                              description: It must have none of these.
                              items:
                                type: string
                              type: array
                            labels:
                              description: It must have all of these.
                              items:
                                type: string
                              type: array
                            states:
                              description: It must be in one of these.
                              items:
                                type: string
                              type: array
                            type:
                              type: string
                          type: object
                        type: array
                      types:
                        description: Such as Issue or Comment.
                        items:
                          type: string
                        minItems: 1
                        type: array
                    required:
                    - types
                    type: object
                  slack:
                    description: Refused. It is here so that a stored object keeps
                      it.
                    properties:
                      botMessagePolicy:
                        type: string
                      channels:
                        items:
                          type: string
                        type: array
                      excludePatterns:
                        items:
                          type: string
                        type: array
                      triggers:
                        items:
                          properties:
                            mentionOptional:
                              type: boolean
                            pattern:
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - message: trimtab has no Slack source
                      rule: "false"
                  webhook:
                    description: One Task for each matching JSON document that is
                      posted to trimtab receive.
                    properties:
                      excludeFilters:
                        description: None may match.
                        items:
                          properties:
                            field:
                              description: A JSONPath.
                              type: string
                            pattern:
                              description: A regular expression.
                              type: string
                            value:
                              type: string
                          required:
                          - field
                          type: object
                          x-kubernetes-validations:
                          - message: give exactly one of value and pattern
                            rule: has(self.value) != (has(self.pattern) && self.pattern
                              != '')
                        type: array
                      fieldMapping:
                        additionalProperties:
                          type: string
                        description: A JSONPath for each variable of the templates.
                        type: object
                        x-kubernetes-validations:
                        - message: id is needed
                          rule: '''id'' in self'
                      filters:
                        description: All must match.
                        items:
                          properties:
                            field:
                              description: A JSONPath.
                              type: string
                            pattern:
                              description: A regular expression.
                              type: string
                            value:
                              type: string
                          required:
                          - field
                          type: object
                          x-kubernetes-validations:
                          - message: give exactly one of value and pattern
                            rule: has(self.value) != (has(self.pattern) && self.pattern
                              != '')
                        type: array
                      source:
                        description: The last part of the path /webhook/<source>.
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                        type: string
                    required:
                    - source
                    - fieldMapping
                    type: object
                type: object
            required:
            - when
            - taskTemplate
            type: object
            x-kubernetes-validations:
            - message: a GitHub or Linear source needs taskTemplate.worker.workspaceRef
                or taskTemplate.workspaceRef
              rule: has(self.taskTemplate.workspaceRef) || has(self.taskTemplate.workerPoolRef)
                || (has(self.taskTemplate.worker) && has(self.taskTemplate.worker.workspaceRef))
                || !(has(self.when.githubIssues) || has(self.when.githubPullRequests)
                || has(self.when.githubWebhook) || has(self.when.linearWebhook))
            - message: give credentials either in taskTemplate or as spec.credentials
              rule: has(self.taskTemplate.workerPoolRef) || has(self.credentials)
                != (has(self.taskTemplate.credentials) || (has(self.taskTemplate.worker)
                && has(self.taskTemplate.worker.credentials)))
          status:
            default:
              observedGeneration: -1
            properties:
              activeTasks:
                format: int64
                type: integer
              attempts:
                additionalProperties:
                  properties:
                    ended:
                      format: date-time
                      type: string
                    failures:
                      description: Runs in a row that were not seen to succeed.
                      format: int64
                      type: integer
                    gone:
                      format: date-time
                      type: string
                  type: object
                description: By the name of its Task, what decides when a polled item
                  may start again.
                type: object
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      maxLength: 1024
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cronJobName:
                type: string
              deploymentName:
                type: string
              existingTasks:
                description: The Tasks that a restore must bring back.
                format: int64
                type: integer
              lastDiscoveryTime:
                format: date-time
                type: string
              message:
                description: The message of Ready.
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: Pending, Running, Suspended or Failed.
                type: string
              receiverTime:
                description: When a receiver last said that it serves this.
                format: date-time
                type: string
              totalDiscovered:
                description: Items that the last cycle found.
                format: int64
                type: integer
              totalDropped:
                description: Deliveries that came at a limit or during a suspension.
                format: int64
                type: integer
              totalTasksCreated:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: workspaces.kelos.dev
spec:
  conversion:
    strategy: None
  group: kelos.dev
  names:
    kind: Workspace
    plural: workspaces
    singular: workspace
  scope: Namespaced
  versions:
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        description: A git repository for Tasks to work in.
        properties:
          spec:
            properties:
              files:
                description: Written into the clone before the agent starts.
                items:
                  properties:
                    content:
                      type: string
                    path:
                      minLength: 1
                      type: string
                  required:
                  - path
                  - content
                  type: object
                type: array
              ghproxy:
                description: Has no effect. Each spawner keeps its own cache of GitHub's
                  replies.
                type: object
              ref:
                description: A branch, a tag or a full commit id. Empty for the default
                  branch.
                type: string
              remotes:
                description: More remotes, with distinct names.
                items:
                  properties:
                    name:
                      minLength: 1
                      type: string
                    url:
                      pattern: ^(https?://|git://|git@).*
                      type: string
                  required:
                  - name
                  - url
                  type: object
                  x-kubernetes-validations:
                  - message: origin is spec.repo
                    rule: self.name != 'origin'
                type: array
              repo:
                description: The URL to clone.
                pattern: ^(https?://|git://|git@).*
                type: string
              secretRef:
                description: Holds GITHUB_TOKEN, or a GitHub App's appID, installationID
                  and privateKey.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              setupCommand:
                description: A program and its arguments, which the agent's container
                  runs in the clone before the agent.
                items:
                  type: string
                minItems: 1
                type: array
            required:
            - repo
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A git repository for Tasks to work in.
        properties:
          spec:
            properties:
              files:
                description: Written into the clone before the agent starts.
                items:
                  properties:
                    content:
                      type: string
                    path:
                      minLength: 1
                      type: string
                  required:
                  - path
                  - content
                  type: object
                type: array
              ghproxy:
                description: Has no effect. Each spawner keeps its own cache of GitHub's
                  replies.
                type: object
              ref:
                description: A branch, a tag or a full commit id. Empty for the default
                  branch.
                type: string
              remotes:
                description: More remotes, with distinct names.
                items:
                  properties:
                    name:
                      minLength: 1
                      type: string
                    url:
                      pattern: ^(https?://|git://|git@).*
                      type: string
                  required:
                  - name
                  - url
                  type: object
                  x-kubernetes-validations:
                  - message: origin is spec.repo
                    rule: self.name != 'origin'
                type: array
              repo:
                description: The URL to clone.
                pattern: ^(https?://|git://|git@).*
                type: string
              secretRef:
                description: Holds GITHUB_TOKEN, or a GitHub App's appID, installationID
                  and privateKey.
                properties:
                  name:
                    type: string
                required:
                - name
                type: object
              setupCommand:
                description: A program and its arguments, which the agent's container
                  runs in the clone before the agent.
                items:
                  type: string
                minItems: 1
                type: array
            required:
            - repo
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: ovsnetworks.sriovnetwork.openshift.io
spec:
  group: sriovnetwork.openshift.io
  names:
    kind: OVSNetwork
    plural: ovsnetworks
    singular: ovsnetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A network on an Open vSwitch bridge. It yields one NetworkAttachmentDefinition.
        properties:
          spec:
            properties:
              bridge:
                description: The Open vSwitch bridge to join; empty lets the plugin
                  find it from the device.
                type: string
              capabilities:
                description: 'A JSON object of runtime capabilities to switch on,
                  such as {"ips": true}.'
                type: string
              interfaceType:
                description: The Open vSwitch interface type, such as dpdk.
                type: string
              ipam:
                description: A JSON object that configures address management.
                type: string
              metaPlugins:
                description: CNI plugins to chain after this one, as JSON objects
                  separated by commas, without brackets.
                type: string
              mtu:
                description: The port's MTU in bytes; 0 keeps the default.
                type: integer
              networkNamespace:
                description: Where the attachment is made; empty means beside this
                  object. Only an object in the operator's namespace may set it.
                type: string
              resourceName:
                description: The device plugin resource, without its prefix, that
                  pods on this network are given.
                type: string
              trunk:
                description: The VLANs that the port carries, each a single id or
                  a range.
                items:
                  properties:
                    id:
                      description: A single VLAN.
                      maximum: 4095
                      minimum: 0
                      type: integer
                    maxID:
                      description: The last VLAN of a range.
                      maximum: 4095
                      minimum: 0
                      type: integer
                    minID:
                      description: The first VLAN of a range.
                      maximum: 4095
                      minimum: 0
                      type: integer
                  type: object
                type: array
              vlan:
                description: The port's VLAN tag; 0 means untagged.
                maximum: 4095
                minimum: 0
                type: integer
            required:
            - resourceName
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: sriovibnetworks.sriovnetwork.openshift.io
spec:
  group: sriovnetwork.openshift.io
  names:
    kind: SriovIBNetwork
    plural: sriovibnetworks
    singular: sriovibnetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: An InfiniBand network on SR-IOV virtual functions. It yields
          one NetworkAttachmentDefinition.
        properties:
          spec:
            properties:
              capabilities:
                description: 'A JSON object of runtime capabilities to switch on,
                  such as {"infinibandGUID": true}.'
                type: string
              ipam:
                description: A JSON object that configures address management.
                type: string
              linkState:
                description: Forces the virtual function's link up or down; auto follows
                  the physical port.
                enum:
                - auto
                - enable
                - disable
                type: string
              metaPlugins:
                description: CNI plugins to chain after this one, as JSON objects
                  separated by commas, without brackets.
                type: string
              networkNamespace:
                description: Where the attachment is made; empty means beside this
                  object. Only an object in the operator's namespace may set it.
                type: string
              resourceName:
                description: The device plugin resource, without its prefix, that
                  pods on this network are given.
                type: string
            required:
            - resourceName
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
# Source: trimtab/templates/crds.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/instance: trimtab
    app.kubernetes.io/name: trimtab
  name: sriovnetworks.sriovnetwork.openshift.io
spec:
  group: sriovnetwork.openshift.io
  names:
    kind: SriovNetwork
    plural: sriovnetworks
    singular: sriovnetwork
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: An Ethernet network on SR-IOV virtual functions. It yields one
          NetworkAttachmentDefinition.
        properties:
          spec:
            properties:
              capabilities:
                description: 'A JSON object of runtime capabilities to switch on,
                  such as {"ips": true}.'
                type: string
              ipam:
                description: A JSON object that configures address management.
                type: string
              linkState:
                description: Forces the virtual function's link up or down; auto follows
                  the physical port.
                enum:
                - auto
                - enable
                - disable
                type: string
              logFile:
                description: A file on the node that the CNI plugin logs to.
                type: string
              logLevel:
                default: info
                description: How much the CNI plugin logs.
                enum:
                - panic
                - error
                - warning
                - info
                - debug
                - ""
                type: string
              maxTxRate:
                description: Highest sending rate in Mbps; 0 sets no limit.
                minimum: 0
                type: integer
              metaPlugins:
                description: CNI plugins to chain after this one, as JSON objects
                  separated by commas, without brackets.
                type: string
              minTxRate:
                description: Guaranteed sending rate in Mbps; 0 guarantees none.
                minimum: 0
                type: integer
              networkNamespace:
                description: Where the attachment is made; empty means beside this
                  object. Only an object in the operator's namespace may set it.
                type: string
              resourceName:
                description: The device plugin resource, without its prefix, that
                  pods on this network are given.
                type: string
              spoofChk:
                description: Whether the card drops frames with a forged source address.
                enum:
                - "on"
                - "off"
                type: string
              trust:
                description: Whether the virtual function may use privileged modes,
                  such as promiscuous receive.
                enum:
                - "on"
                - "off"
                type: string
              vlan:
                description: The VLAN tag; 0 means untagged.
                maximum: 4094
                minimum: 0
                type: integer
              vlanProto:
                description: The tagging protocol.
                enum:
                - 802.1q
                - 802.1Q
                - 802.1ad
                - 802.1AD
                type: string
              vlanQoS:
                description: The priority bits of the VLAN tag.
                maximum: 7
                minimum: 0
                type: integer
            required:
            - resourceName
            type: object
          status:
            default:
              observedGeneration: -1
            properties:
              conditions:
                description: The latest observations, one for each type.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                default: -1
                format: int64
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}

