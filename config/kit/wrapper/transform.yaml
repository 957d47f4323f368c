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
  # kustomization.yaml makes this ConfigMap of the module. A git or OCI source can take its place.
  cueRef:
    type: configmap
    ref: %NAME%-module
%CHARTS%  # Bad input is refused at `kubectl apply`.
  admission: Enforce
  # A new module or chart reaches a quarter of the instances at a time, and stops at one that it breaks.
  rollout:
    maxInFlight: 25%
  # This account, in each instance's namespace, writes the objects. It is in account.yaml.
  serviceAccountName: %NAME%-installer
%CROSS_NAMESPACE%  # All that the module may make. `trimtab rbac -f transform.yaml` prints trimtab's role for it.
  managedResources:
%MANAGED%