{{- $policy := .Values.networkPolicy }}
{{- $cilium := eq (toString $policy.cilium) "true" }}
{{- if not (kindIs "bool" $policy.cilium) }}{{ $cilium = .Capabilities.APIVersions.Has "cilium.io/v2/CiliumNetworkPolicy" }}{{ end }}
{{- if $policy.enabled }}
{{- range include "trimtab.processes" . | fromJsonArray }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "trimtab.selector" (list $ .component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: probes}]
    - ports: [{port: metrics}]
      {{- with $policy.metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if .webhooks }}
    - ports: [{port: webhook}]
      {{- with concat $policy.apiServer ($policy.webhookFrom | default list) }}
      from:
        {{- toYaml . | nindent 8 }}
        {{- /* Through konnectivity the API server's calls come from its agents, labelled as on GKE or as on AKS. */}}
        {{- range list "k8s-app" "app" }}
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
          podSelector: {matchLabels: { {{- . }}: konnectivity-agent}}
        {{- end }}
        - namespaceSelector: {matchLabels: {policy-group.network.openshift.io/host-network: ""}}
      {{- end }}
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # A policy sees the port behind the Service, which for OpenShift's DNS is 5353.
    - ports: [{port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
      to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: openshift-dns}}}]
    - ports:
        {{- range $policy.apiServerPorts }}
        - port: {{ int . }}
        {{- end }}
      {{- with $policy.apiServer }}
      to: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- range list ($.Values.proxy).https ($.Values.proxy).http | compact | uniq }}
    - ports: [{port: {{ regexFind ":[0-9]+$" (urlParse .).host | trimPrefix ":" | default 80 }}}]
    {{- end }}
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- if and $cilium (or $policy.apiServer $policy.webhookFrom) }}
---
# Cilium knows nodes and the API server only as entities. The API server's calls arrive from the node that it runs on.
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" $ | nindent 4 }}
spec:
  endpointSelector:
    matchLabels: {{- include "trimtab.selector" (list $ .component) | nindent 6 }}
  {{- if .webhooks }}
  ingress:
    - fromEntities: [kube-apiserver, host, remote-node]
      toPorts: [{ports: [{port: {{ int .ports.webhook | quote }}, protocol: TCP}]}]
  {{- end }}
  egress:
    - toEntities: [kube-apiserver]
      toPorts:
        - ports:
            {{- range $policy.apiServerPorts }}
            - {port: {{ int . | quote }}, protocol: TCP}
            {{- end }}
{{- end }}
{{- end }}
{{- end }}
