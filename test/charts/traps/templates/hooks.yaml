{{- if .Values.hooks }}
{{- range $name, $events := dict "seed" "pre-install" "migrate" "pre-upgrade" "announce" "post-install, post-upgrade" "archive" "pre-delete" }}
{{- if or $.Release.IsUpgrade (ne $name "migrate") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/component: hook}
    spec:
      {{- include "traps.pod" $ | nindent 6 }}
      restartPolicy: Never
      containers:
        - {name: hook, image: {{ $.Values.image | quote }}, command: ["true"]}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test-{{ randAlphaNum 5 | lower }}
  annotations: {helm.sh/hook: test}
spec:
  containers:
    - {name: test, image: {{ .Values.image | quote }}}
