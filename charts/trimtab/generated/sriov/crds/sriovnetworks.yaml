# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sriovnetworks.sriovnetwork.openshift.io
spec:
  group: sriovnetwork.openshift.io
  scope: Namespaced
  names:
    kind: SriovNetwork
    plural: sriovnetworks
    singular: sriovnetwork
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
          description: An Ethernet network on SR-IOV virtual functions. It yields one NetworkAttachmentDefinition.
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
                linkState:
                  type: string
                  enum: [auto, enable, disable]
                  description: Forces the virtual function's link up or down; auto follows the physical port.
                vlan:
                  type: integer
                  minimum: 0
                  maximum: 4094
                  description: The VLAN tag; 0 means untagged.
                vlanQoS:
                  type: integer
                  minimum: 0
                  maximum: 7
                  description: The priority bits of the VLAN tag.
                vlanProto:
                  type: string
                  enum: [802.1q, 802.1Q, 802.1ad, 802.1AD]
                  description: The tagging protocol.
                spoofChk:
                  type: string
                  enum: ["on", "off"]
                  description: Whether the card drops frames with a forged source address.
                trust:
                  type: string
                  enum: ["on", "off"]
                  description: Whether the virtual function may use privileged modes, such as promiscuous receive.
                minTxRate:
                  type: integer
                  minimum: 0
                  description: Guaranteed sending rate in Mbps; 0 guarantees none.
                maxTxRate:
                  type: integer
                  minimum: 0
                  description: Highest sending rate in Mbps; 0 sets no limit.
                logLevel:
                  type: string
                  enum: [panic, error, warning, info, debug, ""]
                  default: info
                  description: How much the CNI plugin logs.
                logFile:
                  type: string
                  description: A file on the node that the CNI plugin logs to.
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
