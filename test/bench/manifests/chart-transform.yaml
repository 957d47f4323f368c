apiVersion: platform.pequod.io/v1alpha1
kind: Transform
metadata:
  name: site
spec:
  group: bench.example.com
  managedResources:
    - resources: [configmaps, secrets, services]
    - {apiGroup: apps, resources: [deployments]}
  cueRef: {type: configmap, ref: module}
