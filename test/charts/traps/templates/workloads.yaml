apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-db
spec:
  serviceName: db
  selector:
    matchLabels: {db: {{ .Release.Name }}}
  template:
    metadata:
      labels: {db: {{ .Release.Name }}}
      annotations:
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum | quote }}
    spec:
      {{- include "traps.pod" . | nindent 6 }}
      containers:
        - {name: db, image: {{ .Values.image | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum | quote }}
        rollme: {{ randAlphaNum 5 | quote }}
    spec:
      {{- include "traps.pod" . | nindent 6 }}
      containers:
        - name: app
          image: {{ .Values.image | quote }}
          env:
            - {name: PASSWORD, value: {{ include "traps.password" . | quote }}}
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
{{- end }}
