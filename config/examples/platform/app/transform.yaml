apiVersion: platform.pequod.io/v1alpha1
kind: Transform
metadata:
  name: app
  namespace: platform
spec:
  group: example.com
  cueRef:
    type: configmap
    ref: app-module
  admission: Enforce
  managedResources:
    - apiGroup: apps
      resources: [deployments]
    - apiGroup: autoscaling
      resources: [horizontalpodautoscalers]
    - apiGroup: gateway.networking.k8s.io
      resources: [httproutes]
    - apiGroup: cert-manager.io
      resources: [certificates]
    - apiGroup: monitoring.coreos.com
      resources: [servicemonitors]
    - apiGroup: postgresql.cnpg.io
      resources: [clusters]
    - resources: [services]
    # So that an App which waits can say what is wrong with its pods.
    - resources: [pods]
      readOnly: true
  printerColumns:
    - name: URL
      jsonPath: .status.url
