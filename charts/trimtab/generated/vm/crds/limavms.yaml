# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: limavms.lima.rancherdesktop.io
spec:
  group: lima.rancherdesktop.io
  scope: Namespaced
  names:
    kind: LimaVM
    plural: limavms
    singular: limavm
    categories: [all]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Running, type: boolean, jsonPath: .spec.running}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: A virtual machine that Lima runs. Its name is the instance's, so no two namespaces can share it.
          required: [spec]
          properties:
            spec:
              type: object
              required: [templateRef]
              properties:
                templateRef:
                  type: object
                  description: A ConfigMap with a Lima template under the key "template". It is read once and copied.
                  required: [name]
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: templateRef is immutable}
                  properties:
                    name:
                      type: string
                      minLength: 1
                      maxLength: 253
                      description: The ConfigMap's name.
                    namespace:
                      type: string
                      maxLength: 63
                      description: The ConfigMap's namespace; empty means this object's.
                running:
                  type: boolean
                  default: false
                  description: Whether the guest should run. The instance and its disk are made either way.
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, format: int64}
                templateConfigMap:
                  type: string
                  description: The copy of the template, beside this object. Edit it to change the machine.
                observedTemplateResourceVersion:
                  type: string
                  description: The version of that copy which the instance has.
                restartNeeded:
                  type: boolean
                  description: A restart is owed, on request or for a changed template.
                restartCount:
                  type: integer
                  format: int32
                  description: How many boots have succeeded, the first included.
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
