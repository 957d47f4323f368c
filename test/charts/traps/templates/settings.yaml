apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
    role: first
    role: last
data:
  labels: {{ keys .Values.labels | join "," | quote }}
  cluster: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "platform.pequod.io/v1alpha1/Transform" }}
  app.conf: |
    # written at {{ now }}
    greeting = {{ required "greeting must not be empty" .Values.greeting }}
    id = {{ uuidv4 }}
