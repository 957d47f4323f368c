{{/* The operator's Deployment, account and Service, and the start of every other name. It leaves room for a suffix. */}}
{{- define "trimtab.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-trimtab" .Release.Name) (contains "trimtab" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "trimtab.image" -}}
{{- with .Values.image -}}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end -}}
{{- end -}}
{{- end -}}

{{- define "trimtab.labels" -}}
app.kubernetes.io/name: trimtab
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The labels that select one component's pods. Takes (list $ "component"). */}}
{{- define "trimtab.selector" -}}
{{ include "trimtab.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* The annotations of an object whose deletion would lose users' data. Argo CD prunes despite Helm's annotation. */}}
{{- define "trimtab.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end -}}

{{/* With .Values.podSecurityContext, this meets the restricted Pod Security profile. */}}
{{- define "trimtab.securityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end -}}

{{/* The variables that take a pod through the company's proxy and make it trust its CA, as a YAML list. */}}
{{- define "trimtab.networkEnv" -}}
{{- $proxy := .Values.proxy | default dict -}}
{{- /* git reads only http_proxy. A doubled dollar keeps Kubernetes from expanding what follows. */ -}}
{{- range $name, $value := dict "HTTPS_PROXY" $proxy.https "HTTP_PROXY" $proxy.http "http_proxy" $proxy.http "TRIMTAB_EXTRA_CA" .Values.extraCA }}
{{- with $value }}
- {name: {{ $name }}, value: {{ replace "$" "$$" . | toJson }}}
{{- end }}
{{- end }}
{{- if or $proxy.https $proxy.http }}
- {name: NO_PROXY, value: {{ concat (list "$(KUBERNETES_SERVICE_HOST)" ".svc" ".cluster.local") ($proxy.noProxy | default list) | join "," | toJson }}}
{{- end }}
{{- end -}}

{{/* A role and its binding. Takes (dict "root" $ "kind" "Role" "name" ... "account" ... "rules" ...). */}}
{{- define "trimtab.role" -}}
{{- range $kind := list .kind (printf "%sBinding" .kind) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $.name }}
  {{- if eq $.kind "Role" }}
  namespace: {{ $.namespace | default $.root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "trimtab.labels" $.root | nindent 4 }}
{{- if eq $kind $.kind }}
rules: {{- toYaml $.rules | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $.kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ $.root.Release.Namespace | quote }}, name: {{ $.account }}}
{{- end }}
{{- end }}
{{- end -}}

{{/*
Adds a family's kinds to the cluster's roles view, edit and admin, but only while the webhook checks their authors.
Takes (dict "root" $ "family" ... "group" ... "edit" RESOURCES "view" MORE).
*/}}
{{- define "trimtab.userRoles" -}}
{{- $values := .root.Values }}
{{- if and (get $values.controllers .family).enabled $values.webhook.enabled (ne (toString $values.aggregateRoles) "false") }}
{{- $view := dict "resources" (concat .edit (.view | default list)) "verbs" (list "get" "list" "watch") }}
{{- $edit := dict "resources" .edit "verbs" (list "create" "delete" "deletecollection" "patch" "update") }}
{{- range $role, $rule := dict "view" $view "edit" $edit }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "trimtab.fullname" $.root }}-{{ $.family }}-{{ $role }}
  labels:
    {{- include "trimtab.labels" $.root | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules: {{- set $rule "apiGroups" (list $.group) | list | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}
