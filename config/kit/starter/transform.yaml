# Turns the module into the kind %KIND%.
apiVersion: platform.pequod.io/v1alpha1
kind: Transform
metadata:
  name: %YAML_NAME%
spec:
  group: %GROUP%
  # The group and these names cannot change later.
  names:
    kind: %YAML_KIND%
    plural: %YAML_PLURAL%
    singular: %YAML_SINGULAR%
  # kustomization.yaml makes this ConfigMap of main.cue. A git or OCI source can take its place.
  cueRef:
    type: configmap
    ref: %NAME%-module
  # Bad input and the module's own violations are refused at `kubectl apply`.
  admission: Enforce
  # A new module reaches a quarter of the instances at a time, and stops at one that it breaks.
  rollout:
    maxInFlight: 25%
  # All that the module may make. `trimtab rbac -f transform.yaml` prints the role for it.
  managedResources:
    - apiGroup: apps
      resources: [deployments]
    - resources: [services]
  printerColumns:
    - name: Address
      jsonPath: .status.address
