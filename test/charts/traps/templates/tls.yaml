{{- if .Values.tls.enabled }}
{{- $ca := genCA "traps" 365 }}
{{- $server := genSignedCert .Values.tls.host nil (list .Values.tls.host) 365 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
type: kubernetes.io/tls
data:
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $server.Cert | b64enc }}
  tls.key: {{ $server.Key | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-trust
data:
  caBundle: {{ $ca.Cert | b64enc }}
{{- if .Values.tls.client }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-client
data:
  tls.crt: {{ ($ca | genSignedCert "client" nil nil 365).Cert | b64enc }}
{{- end }}
{{- end }}
