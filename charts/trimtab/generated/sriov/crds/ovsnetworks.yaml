# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovsnetworks.sriovnetwork.openshift.io
spec:
  group: sriovnetwork.openshift.io
  scope: Namespaced
  names:
    kind: OVSNetwork
    plural: ovsnetworks
    singular: ovsnetwork
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: A network on an Open vSwitch bridge. It yields one NetworkAttachmentDefinition.
          properties:
            spec:
              type: object
              required: [resourceName]
              properties:
                resourceName:
                  type: string
                  description: The device plugin resource, without its prefix, that pods on this network are given.
                networkNamespace:
                  type: string
                  description: >-
                    Where the attachment is made; empty means beside this object. Only an object in the
                    operator's namespace may set it.
                capabilities:
                  type: string
                  description: 'A JSON object of runtime capabilities to switch on, such as {"ips": true}.'
                ipam:
                  type: string
                  description: A JSON object that configures address management.
                metaPlugins:
                  type: string
                  description: CNI plugins to chain after this one, as JSON objects separated by commas, without brackets.
                bridge:
                  type: string
                  description: The Open vSwitch bridge to join; empty lets the plugin find it from the device.
                vlan:
                  type: integer
                  minimum: 0
                  maximum: 4095
                  description: The port's VLAN tag; 0 means untagged.
                mtu:
                  type: integer
                  description: The port's MTU in bytes; 0 keeps the default.
                trunk:
                  type: array
                  description: The VLANs that the port carries, each a single id or a range.
                  items:
                    type: object
                    properties:
                      minID: {type: integer, minimum: 0, maximum: 4095, description: The first VLAN of a range.}
                      maxID: {type: integer, minimum: 0, maximum: 4095, description: The last VLAN of a range.}
                      id: {type: integer, minimum: 0, maximum: 4095, description: A single VLAN.}
                interfaceType:
                  type: string
                  description: The Open vSwitch interface type, such as dpdk.
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, format: int64, default: -1}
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
