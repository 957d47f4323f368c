apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: taskbudgets.kelos.dev
spec:
  group: kelos.dev
  scope: Namespaced
  names: {kind: TaskBudget, plural: taskbudgets, singular: taskbudget}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Max Cost, type: string, jsonPath: .spec.maxCostUSD}
        - {name: Used, type: string, jsonPath: .status.used.costUSD}
        - {name: Finished, type: integer, jsonPath: .status.finishedTasks}
        - {name: Running, type: integer, jsonPath: .status.runningTasks}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: A daily limit on what the Tasks of this namespace may spend. At the limit, new Tasks wait for the next day.
          required: [spec]
          properties:
            spec:
              type: object
              required: [taskSelector, period]
              x-kubernetes-validations:
                - rule: has(self.maxCostUSD) || has(self.maxInputTokens) || has(self.maxOutputTokens) || has(self.maxTasks)
                  message: give at least one of maxCostUSD, maxInputTokens, maxOutputTokens and maxTasks
              properties:
                taskSelector:
                  type: object
                  description: The Tasks that share this budget, by their labels. Empty for all.
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: {type: string}}
                period:
                  type: object
                  required: [type]
                  properties:
                    type: {type: string, enum: [Daily]}
                    timezone: {type: string, default: UTC, description: 'Where the day begins, such as Europe/Paris.'}
                maxCostUSD:
                  description: Dollars, such as 20 or "2.50". Only claude-code reports cost, so other agents need one of the other limits.
                  x-kubernetes-int-or-string: true
                  pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                maxInputTokens: {type: integer, format: int64, minimum: 0}
                maxOutputTokens: {type: integer, format: int64, minimum: 0}
                maxTasks: {type: integer, format: int64, minimum: 0, description: 'Runs of an agent, however they end.'}
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                currentPeriodStart: {type: string, format: date-time}
                currentPeriodEnd: {type: string, format: date-time}
                used:
                  type: object
                  description: By the Tasks that have finished in this period.
                  properties:
                    costUSD:
                      x-kubernetes-int-or-string: true
                      pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                    inputTokens: {type: integer, format: int64, minimum: 0}
                    outputTokens: {type: integer, format: int64, minimum: 0}
                finishedTasks: {type: integer, format: int64, description: In this period.}
                runningTasks: {type: integer, format: int64, description: Each counts by an estimate.}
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
