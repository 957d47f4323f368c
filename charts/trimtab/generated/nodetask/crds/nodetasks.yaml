# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodetasks.ops.trimtab.dev
spec:
  group: ops.trimtab.dev
  scope: Namespaced
  names:
    kind: NodeTask
    plural: nodetasks
    singular: nodetask
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: .spec.kind}
        - {name: Target, type: string, jsonPath: .spec.target.nodeRef.name}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Progress, type: string, jsonPath: .status.progress}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: An operation that is carried out once on a workload.
          required: [spec]
          properties:
            spec:
              type: object
              required: [kind, target]
              x-kubernetes-validations:
                - rule: (self.kind == 'RestartPod') == has(self.restartPod)
                  message: exactly one payload must be set, and kind RestartPod takes spec.restartPod
                - rule: self.kind == 'RollingRestart' || !has(self.rollingRestart)
                  message: only kind RollingRestart takes spec.rollingRestart
                - rule: >-
                    has(self.rollingRestart) && has(self.rollingRestart.selector)
                    ? has(oldSelf.rollingRestart) && has(oldSelf.rollingRestart.selector) &&
                    self.rollingRestart.selector == oldSelf.rollingRestart.selector
                    : !(has(oldSelf.rollingRestart) && has(oldSelf.rollingRestart.selector))
                  message: spec.rollingRestart.selector is immutable
              properties:
                kind:
                  type: string
                  enum: [RestartPod, RollingRestart]
                  description: RestartPod restarts one pod. RollingRestart restarts each pod of the workload, once.
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: spec.kind is immutable}
                target:
                  type: object
                  description: The workload to act on, and the state it must be in first.
                  required: [nodeRef]
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: spec.target is immutable}
                  properties:
                    nodeRef:
                      type: object
                      description: A workload in the task's namespace.
                      required: [name]
                      properties:
                        name: {type: string, minLength: 1, maxLength: 253}
                        kind: {type: string, enum: [StatefulSet, Deployment, DaemonSet], default: StatefulSet}
                    requirePhase:
                      type: string
                      enum: [Running, Healthy, Any]
                      default: Running
                      description: >-
                        Running waits until the named pod, if it exists, runs. Healthy also waits until all the
                        workload's pods are Ready. Any needs only the workload.
                    requirePhaseTimeout:
                      type: string
                      maxLength: 32
                      default: 5m
                      description: How long to wait for the target before the task fails, such as 90s or 5m.
                      x-kubernetes-validations:
                        - {rule: duration(self) > duration('0s'), message: must be a positive duration such as 5m}
                timeoutSeconds:
                  type: integer
                  format: int32
                  minimum: 0
                  default: 0
                  description: How long the operation may take once it has begun or is resumed; 0 sets no limit.
                suspend:
                  type: boolean
                  description: While it is set, no pod is removed. The task then goes on where it was.
                acceptGap:
                  type: boolean
                  description: >-
                    Lets more pods be unavailable than the workload's own update strategy allows. RestartPod then also
                    removes its pod while others are not Ready.
                acceptTemplateChange:
                  type: boolean
                  description: Lets a pod come back from another template than its own, as under OnDelete after an edit.
                restartPod:
                  type: object
                  description: The payload of kind RestartPod.
                  required: [podUID]
                  properties:
                    podUID:
                      type: string
                      minLength: 1
                      maxLength: 128
                      description: The UID of the pod to remove. Its replacement has another, so it is never restarted.
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: spec.restartPod.podUID is immutable}
                    ignoreDisruptionBudget:
                      type: boolean
                      default: false
                      description: Deletes the pod instead of evicting it, so that no PodDisruptionBudget applies.
                      x-kubernetes-validations:
                        - {rule: self == oldSelf, message: spec.restartPod.ignoreDisruptionBudget is immutable}
                rollingRestart:
                  type: object
                  description: The options of kind RollingRestart.
                  properties:
                    maxUnavailable:
                      x-kubernetes-int-or-string: true
                      default: 1
                      minimum: 1
                      pattern: '^([1-9][0-9]?|100)%$'
                      description: How many pods may be unavailable, for whatever cause, as a number or a share such as 10%.
                    pauseSeconds:
                      type: integer
                      format: int32
                      minimum: 0
                      description: How long the workload must be Ready again before the next pods go.
                    selector:
                      type: object
                      description: Restarts only the pods with these labels.
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels:
                          type: object
                          maxProperties: 64
                          additionalProperties: {type: string, maxLength: 63}
                        matchExpressions:
                          type: array
                          maxItems: 64
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: {type: string, maxLength: 317}
                              operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                              values: {type: array, maxItems: 1024, items: {type: string, maxLength: 63}}
                    last:
                      type: object
                      description: Pods with these labels, such as a leader's, go after all others.
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels:
                          type: object
                          maxProperties: 64
                          additionalProperties: {type: string, maxLength: 63}
                        matchExpressions:
                          type: array
                          maxItems: 64
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: {type: string, maxLength: 317}
                              operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                              values: {type: array, maxItems: 1024, items: {type: string, maxLength: 63}}
                window:
                  type: object
                  description: A maintenance window. No pod is removed outside it.
                  required: [schedule, duration]
                  properties:
                    schedule:
                      type: string
                      minLength: 1
                      maxLength: 256
                      description: When it opens, as a cron expression such as "0 2 * * sat".
                    duration:
                      type: string
                      maxLength: 32
                      description: How long it stays open, such as 90m or 4h.
                      x-kubernetes-validations:
                        - {rule: duration(self) > duration('0s'), message: must be a positive duration such as 4h}
                    timeZone:
                      type: string
                      maxLength: 64
                      description: The zone of the schedule, such as Europe/Berlin. The default is UTC.
                ttlSecondsAfterFinished:
                  type: integer
                  format: int32
                  minimum: 0
                  description: Deletes the task this long after it has finished, unless a GitOps tool or a graph keeps it.
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                phase:
                  type: string
                  enum: [Pending, Running, Complete, Failed]
                  description: Complete and Failed are final.
                startedAt: {type: string, format: date-time, description: When the operator first saw the task.}
                phaseTransitionTime: {type: string, format: date-time, description: When the phase last changed.}
                observedGeneration: {type: integer, format: int64}
                progress: {type: string, description: 'How many pods have been restarted, such as "12 of 30".'}
                lastProgressTime: {type: string, format: date-time, description: When that last changed.}
                turn:
                  type: string
                  enum: [Waiting, Claimed, Held]
                  description: Of the tasks on one target, only the one that holds the turn removes pods.
                pause:
                  type: object
                  description: The latest pause of a rolling restart.
                  properties:
                    after: {type: integer, description: How many pods had been removed.}
                    since: {type: string, format: date-time}
                task:
                  type: object
                  description: The record of the operation, stored before anything is done.
                  properties:
                    id: {type: string, description: A UUID derived from the task's UID and kind.}
                    status: {type: string, enum: [Pending, Running, Complete, Failed]}
                    executionStartedAt: {type: string, format: date-time, description: Where timeoutSeconds counts from.}
                    podName: {type: string, description: The pod that RestartPod has found; empty if none had the UID.}
                    podUIDs:
                      type: array
                      description: The pods that a rolling restart began with, until it has finished.
                      items: {type: string}
                    podCount: {type: integer, description: How many pods the workload had then.}
                    unavailablePods: {type: integer, description: How many Ready pods it has lacked ever since.}
                    result: {type: string, description: What a complete task has done.}
                    err: {type: string, description: Why the task failed.}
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
