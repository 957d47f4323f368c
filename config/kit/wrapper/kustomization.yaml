# `kubectl apply --server-side -k .` installs the Transform together with its module and its account.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - transform.yaml
configMapGenerator:
  - name: %NAME%-module
    files:
%FILES%    options:
      disableNameSuffixHash: true
