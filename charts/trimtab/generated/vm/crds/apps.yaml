# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: apps.app.rancherdesktop.io
spec:
  group: app.rancherdesktop.io
  scope: Cluster
  names:
    kind: App
    plural: apps
    singular: app
    categories: [all]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Running, type: boolean, jsonPath: .spec.running}
        - {name: Engine, type: string, jsonPath: .spec.containerEngine.name}
        - {name: Kubernetes, type: boolean, jsonPath: .spec.kubernetes.enabled}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: The cluster's one ready-made virtual machine. It owns the LimaVM rd and shows its conditions.
          x-kubernetes-validations:
            - {rule: "self.metadata.name == 'app'", message: "App resource must be named 'app'"}
          properties:
            spec:
              type: object
              default: {running: false}
              required: [running]
              properties:
                running:
                  type: boolean
                  default: false
                  description: Whether the guest should run. It is passed on to the LimaVM.
                namespace:
                  type: string
                  default: default
                  maxLength: 63
                  pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$'
                  description: Where the LimaVM and its ConfigMaps go. It is created if it is missing.
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: spec.namespace is immutable}
                containerEngine:
                  type: object
                  description: The guest's container engine. Without this field and without Kubernetes it has none.
                  properties:
                    name:
                      type: string
                      enum: [moby, containerd]
                      default: moby
                      description: moby is Docker's engine.
                kubernetes:
                  type: object
                  description: A Kubernetes of one node, k3s, in the guest.
                  properties:
                    enabled: {type: boolean, default: false, description: Whether it runs.}
                    version:
                      type: string
                      maxLength: 32
                      description: Such as 1.32.2 or v1.32.2+k3s1. Left empty, the stable release is installed once.
              x-kubernetes-validations:
                - rule: >-
                    !has(self.kubernetes) || !self.kubernetes.enabled || !has(self.kubernetes.version) ||
                    self.kubernetes.version.matches('^(v?[0-9]+[.][0-9]+[.][0-9]+([+]k3s[0-9]+)?)?$')
                  message: spec.kubernetes.version must be a version such as 1.32.2
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, format: int64}
                kubernetesPort:
                  type: integer
                  description: The port of the host's loopback that leads to the guest's Kubernetes API.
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
