# `kubectl apply -k .` installs the API App, with its module, in the namespace platform.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: platform
resources:
  - transform.yaml
configMapGenerator:
  - name: app-module
    files: [main.cue]
generatorOptions:
  disableNameSuffixHash: true
