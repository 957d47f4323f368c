{{- if .Values.exporter }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-exporter
stringData:
  login: exporter:{{ include "traps.password" . }}
  digest: {{ include "traps.password" . | sha256sum | quote }}
{{- end }}
