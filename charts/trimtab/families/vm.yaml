{{- $vm := .Values.controllers.vm }}
{{- $resources := deepCopy $vm.resources }}
{{- with $vm.kvm.resource }}
  {{- $resources = mergeOverwrite $resources (dict "limits" (dict . 1)) }}
{{- end }}
{{- /* Otherwise each mount would open Lima's private key to the group, and ssh would refuse it. */}}
{{- $pod := merge (dict "fsGroupChangePolicy" "OnRootMismatch") (deepCopy .Values.podSecurityContext) }}
{{- with $vm.kvm.group }}
  {{- $_ := set $pod "supplementalGroups" (append ($pod.supplementalGroups | default list) (int .)) }}
{{- end }}
ownDeployment:
  image: {{ include "trimtab.image" (dict "Values" $vm "Chart" .Chart) | quote }}
  # The disks have one writer, and its guests must have stopped before the next one starts them.
  replicas: 1
  strategy: {type: Recreate}
  # The preStop pause and trimtab's own shutdown come on top of the guests'.
  terminationGracePeriodSeconds: {{ add $vm.stopTimeoutSeconds 30 }}
  resources: {{ toJson $resources }}
  podSecurityContext: {{ toJson $pod }}
  {{- range $key, $value := pick $vm "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if $vm.kvm.privileged }}
  securityContext: {privileged: true, readOnlyRootFilesystem: true}
  {{- end }}
args:
  - --lima-home=/var/lib/trimtab/lima
  - --lima-boot-timeout={{ $vm.bootTimeout }}
  - --lima-stop-timeout={{ int $vm.stopTimeoutSeconds }}s
  {{- with $vm.allow }}
  - --lima-allow={{ join "," . }}
  {{- end }}
  {{- if $vm.appTemplate }}
  - --app-template=/etc/trimtab/app/template
  {{- end }}
  {{- if eq (toString $vm.requireAuthorRights) "false" }}
  - --app-require-author-rights=false
  {{- end }}
env:
  - {name: HOME, value: /var/lib/trimtab}
volumeMounts:
  - {name: disks, mountPath: /var/lib/trimtab}
  {{- if $vm.appTemplate }}
  - {name: app-template, mountPath: /etc/trimtab/app, readOnly: true}
  {{- end }}
volumes:
  - name: disks
    persistentVolumeClaim:
      claimName: {{ $vm.persistence.existingClaim | default (printf "%s-vm" (include "trimtab.fullname" .)) | quote }}
  {{- if $vm.appTemplate }}
  - name: app-template
    configMap:
      name: {{ include "trimtab.fullname" . }}-vm-app
  {{- end }}
