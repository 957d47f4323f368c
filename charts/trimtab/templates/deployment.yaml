{{- $certificate := .Values.webhook.certificate }}
{{- range $process := include "trimtab.processes" . | fromJsonArray }}
{{- $selector := include "trimtab.selector" (list $ .component) }}
{{- $mountsCertificate := and .webhooks (ne $certificate.source "trimtab") }}
{{- $mountsKinds := and (has "platform" .families) (not (empty $.Values.kinds)) }}
{{- if $mountsKinds }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .name }}-kinds
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $selector | nindent 4 }}
data:
  kinds.yaml: {{ toYaml $.Values.kinds | toJson }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $selector | nindent 4 }}
spec:
  replicas: {{ int .replicas }}
  strategy: {{- toYaml .strategy | nindent 4 }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $selector) (dict "app.kubernetes.io/version" $.Chart.AppVersion) $.Values.podLabels | toYaml | nindent 8 }}
      {{- with merge (dict) $.Values.podAnnotations (ternary (dict "checksum/kinds" (toJson $.Values.kinds | sha256sum)) (dict) $mountsKinds) }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .name }}
      enableServiceLinks: false
      {{- if $.Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      terminationGracePeriodSeconds: {{ int .terminationGracePeriodSeconds }}
      securityContext: {{- toYaml .podSecurityContext | nindent 8 }}
      {{- range $key, $value := merge (pick . "nodeSelector" "tolerations" "affinity") (pick $.Values "imagePullSecrets" "priorityClassName") }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
      containers:
        - name: trimtab
          image: {{ .image | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args:
            - run
            - --controllers={{ join "," .families }}
            - --workers={{ int $.Values.workers }}
            - --leader-election-id={{ .name }}
            - --leader-election-lease={{ $.Values.leaseDuration }}
            - --log-level={{ $.Values.log.level }}
            - --log-format={{ $.Values.log.format }}
            - --metrics-bind-address=:{{ int .ports.metrics }}
            - --health-probe-bind-address=:{{ int .ports.probes }}
            {{- if $.Values.watchNamespaces }}
            - --watch-namespaces={{ include "trimtab.watchedNamespaces" $ }}
            {{- end }}
            {{- if .webhooks }}
            - --webhook-bind-address=:{{ int .ports.webhook }}
            - --webhook-configuration={{ .name }}
            {{- end }}
            {{- if $mountsCertificate }}
            - --webhook-cert-dir=/etc/trimtab/certificate
            {{- end }}
            {{- if $mountsKinds }}
            - --kinds=/etc/trimtab/kinds/kinds.yaml
            {{- end }}
            {{- range concat (.args | default list) $.Values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: TRIMTAB_IMAGE
              value: {{ .image | quote }}
            {{- with concat (.env | default list) (include "trimtab.networkEnv" $ | fromYamlArray | default list) $.Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ int .ports.metrics }}}
            - {name: probes, containerPort: {{ int .ports.probes }}}
            {{- if .webhooks }}
            - {name: webhook, containerPort: {{ int .ports.webhook }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          {{- if .webhooks }}
          lifecycle:
            # Keeps answering until the Service has stopped sending it new connections.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources: {{- toYaml .resources | nindent 12 }}
          securityContext: {{- toYaml .securityContext | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $mountsCertificate }}
            - {name: certificate, mountPath: /etc/trimtab/certificate, readOnly: true}
            {{- end }}
            {{- if $mountsKinds }}
            - {name: kinds, mountPath: /etc/trimtab/kinds, readOnly: true}
            {{- end }}
            {{- with concat (.volumeMounts | default list) $.Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
        {{- if $mountsCertificate }}
        - name: certificate
          secret:
            {{- if eq $certificate.source "secret" }}
            secretName: {{ required "webhook.certificate.secretName is needed with source: secret" $certificate.secretName | quote }}
            {{- else }}
            secretName: {{ .name }}-cert-manager-tls
            {{- end }}
        {{- end }}
        {{- if $mountsKinds }}
        - name: kinds
          configMap: {name: {{ .name }}-kinds}
        {{- end }}
        {{- with concat (.volumes | default list) $.Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $selector | nindent 4 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
    - {name: probes, port: 8081, targetPort: probes}
    {{- if .webhooks }}
    - {name: webhook, port: 443, targetPort: webhook}
    {{- end }}
{{- if and $.Values.podDisruptionBudget.enabled (gt (int .replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $selector | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
