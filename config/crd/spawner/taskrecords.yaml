apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taskrecords.kelos.dev
spec:
  group: kelos.dev
  scope: Namespaced
  names: {kind: TaskRecord, plural: taskrecords, singular: taskrecord}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Task, type: string, jsonPath: .spec.taskRef.name}
        - {name: Phase, type: string, jsonPath: .spec.phase}
        - {name: Cost, type: string, jsonPath: .spec.usage.costUSD}
        - {name: Completed, type: date, jsonPath: .spec.completionTime}
      schema:
        openAPIV3Schema:
          type: object
          description: One run of an agent, and what it has spent. It has the Task's labels, outlives it, and counts against TaskBudgets.
          required: [spec]
          properties:
            spec:
              type: object
              required: [taskRef, completionTime]
              x-kubernetes-validations:
                - rule: >-
                    self == oldSelf || (!has(oldSelf.usage) && has(self.usage) && self.taskRef == oldSelf.taskRef &&
                    self.completionTime == oldSelf.completionTime)
                  message: a TaskRecord's spec is immutable, but for adding its usage
              x-kubernetes-preserve-unknown-fields: true
              properties:
                taskRef:
                  type: object
                  required: [name]
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {name: {type: string}, uid: {type: string}}
                type: {type: string}
                model: {type: string}
                phase: {type: string}
                startTime: {type: string, format: date-time}
                completionTime: {type: string, format: date-time}
                usage:
                  type: object
                  properties:
                    costUSD:
                      x-kubernetes-int-or-string: true
                      pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                    inputTokens: {type: integer, format: int64, minimum: 0}
                    outputTokens: {type: integer, format: int64, minimum: 0}
                    unpricedTokens: {type: integer, format: int64, minimum: 0, description: 'Those that costUSD leaves out, as of an evicted pod.'}
                ttlSecondsAfterCompletion:
                  type: integer
                  format: int32
                  minimum: 0
                  description: The record is deleted after this long. Unset means 30 days.
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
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
