# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: agentconfigs.kelos.dev
spec:
  group: kelos.dev
  scope: Namespaced
  names: {kind: AgentConfig, plural: agentconfigs, singular: agentconfig}
  # Both versions have one schema, so nothing is converted, and no write through one loses a field of the other.
  # The null makes kubectl apply drop the conversion webhook of Kelos.
  conversion: {strategy: None, webhook: null}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          description: Instructions and tools for the agents of Tasks.
          properties:
            spec:
              type: object
              properties:
                agentsMD: {type: string, description: The agent's standing instructions.}
                plugins:
                  type: array
                  description: Skills and sub-agents, given in place.
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1}
                      skills:
                        type: array
                        items:
                          type: object
                          required: [name, content]
                          properties: {name: {type: string, minLength: 1}, content: {type: string}}
                      agents:
                        type: array
                        items:
                          type: object
                          required: [name, content]
                          properties: {name: {type: string, minLength: 1}, content: {type: string}}
                skills:
                  type: array
                  description: Packages to install from skills.sh.
                  items:
                    type: object
                    required: [source]
                    properties:
                      source: {type: string, minLength: 1, description: owner/repo or an https git URL.}
                      skill: {type: string, description: Empty for all.}
                      secretRef:
                        type: object
                        description: Its GITHUB_TOKEN is used for this package alone.
                        required: [name]
                        properties: {name: {type: string, minLength: 1}}
                mcpServers:
                  type: array
                  items:
                    type: object
                    required: [name, type]
                    x-kubernetes-validations:
                      - rule: self.type != 'stdio' || (has(self.command) && self.command != '')
                        message: command is required when type is stdio
                      - rule: self.type == 'stdio' || (has(self.url) && self.url != '')
                        message: url is required when type is http or sse
                    properties:
                      name: {type: string, minLength: 1}
                      type: {type: string, enum: [stdio, http, sse]}
                      command: {type: string}
                      args: {type: array, items: {type: string}}
                      url: {type: string}
                      headers: {type: object, additionalProperties: {type: string}}
                      headersFrom:
                        type: object
                        description: Each key of the Secret becomes a header.
                        required: [secretRef]
                        properties: {secretRef: {type: object, required: [name], properties: {name: {type: string}}}}
                      env:
                        description: >-
                          A list of name with value or valueFrom (secretKeyRef or configMapKeyRef), as in a container.
                          The older form is a map of names to values.
                        x-kubernetes-preserve-unknown-fields: true
                      envFrom:
                        type: object
                        description: Each key of the Secret becomes a variable.
                        required: [secretRef]
                        properties: {secretRef: {type: object, required: [name], properties: {name: {type: string}}}}
    - name: v1alpha1
      served: true
      storage: false
      schema: *schema
