{{- if .Values.controllers.platform.enabled }}
{{- $name := include "trimtab.fullname" . }}
# trimtab's rights over instances and their children: the sum of the roles with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-transforms
  labels: {{- include "trimtab.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {pequod.io/aggregate-to-manager: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-transforms
  labels: {{- include "trimtab.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-transforms}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}
{{- with .Values.controllers.platform.impersonate }}
{{- $rule := dict "apiGroups" (list "") "resources" (list "serviceaccounts") "resourceNames" . "verbs" (list "impersonate") }}
{{- include "trimtab.role" (dict "root" $ "kind" "ClusterRole" "name" (printf "%s-impersonate" $name) "account" $name "rules" (list $rule)) }}
{{- end }}
{{- if .Values.controllers.platform.sampleRole }}
---
# What the sample Transform needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-webservice
  labels:
    {{- include "trimtab.labels" . | nindent 4 }}
    pequod.io/aggregate-to-manager: "true"
rules:
  - {apiGroups: [""], resources: [services], verbs: [create, delete, get, list, patch, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, delete, get, list, patch, watch]}
  - {apiGroups: [pequod.io], resources: [webservices], verbs: [get, list, patch, watch]}
  - {apiGroups: [pequod.io], resources: [webservices/status], verbs: [patch]}
{{- end }}
{{- end }}
