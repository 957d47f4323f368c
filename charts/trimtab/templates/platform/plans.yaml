{{- if and .Values.controllers.platform.enabled .Values.webhook.enabled (ne (toString .Values.webhook.plans) "false") }}
# trimtab fills this in, with entries for each generated kind.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "trimtab.fullname" . }}-plans
  labels: {{- include "trimtab.labels" . | nindent 4 }}
  annotations:
    admissions.enforcer/disabled: "true"
{{- end }}
