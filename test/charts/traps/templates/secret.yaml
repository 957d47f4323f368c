{{- $password := include "traps.password" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels:
    helm.sh/chart: traps-{{ .Chart.Version }}
  annotations:
data:
  {{ .Values.database.keyName }}: {{ $password | b64enc }}
  session: {{ randBytes 24 }}
  admins: {{ htpasswd "admin" .Values.admin.password | b64enc }}
stringData:
  url: postgres://app:{{ $password }}@db:{{ .Values.database.port }}/app
