apiVersion: %API_VERSION%
kind: %YAML_KIND%
metadata:
  name: hello
  annotations:
    # Argo CD then syncs this together with the Transform that defines its kind.
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
%SPEC%