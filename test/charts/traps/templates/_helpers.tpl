{{/* One password for the whole render. A comment may say randAlphaNum 3 }} too. */}}
{{- define "traps.password" -}}
  {{- if not .Values.chosen -}}
    {{- $stored := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict -}}
    {{- $earlier := get $stored .Values.database.keyName | b64dec -}}
    {{- $_ := set .Values "chosen" (.Values.database.password | default $earlier | default (.Values.database.length | int | randAlphaNum)) -}}
  {{- end -}}
  {{- .Values.chosen -}}
{{- end -}}

{{- define "traps.pod" -}}
terminationGracePeriodSeconds: 1
securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
{{- end -}}
