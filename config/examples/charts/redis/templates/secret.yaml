{{- $stored := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict }}
{{- $password := get $stored "password" | b64dec | default (randAlphaNum 24) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: {{ $password | quote }}
  url: redis://:{{ $password }}@{{ .Release.Name }}:{{ .Values.port }}
