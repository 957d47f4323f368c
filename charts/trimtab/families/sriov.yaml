# Changes the permissions: --network-check-only
{{- with .Values.controllers.sriov }}
args:
  - --resource-prefix={{ .resourcePrefix }}
  {{- with .operatorNamespace }}
  - {{ printf "--network-operator-namespace=%s" . | quote }}
  {{- end }}
  {{- if .checkOnly }}
  - --network-check-only
  {{- end }}
  {{- if eq (toString .requireAuthorRights) "false" }}
  - --network-require-author-rights=false
  {{- end }}
{{- end }}
