{{- /* Templates rather than a crds/ folder, which Helm would never upgrade. */ -}}
{{- range $family, $values := .Values.controllers }}
{{- if and $values.enabled $values.crds }}
{{- range $path, $_ := $.Files.Glob (printf "generated/%s/crds/*.yaml" $family) }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- /* This null is for a takeover by kubectl apply. The server never stores it, so Argo CD would see a difference. */}}
{{- with $crd.spec.conversion }}{{ if not .webhook }}{{ $_ := unset . "webhook" }}{{ end }}{{ end }}
{{- if $values.checkOnly }}
  {{- /* trimtab then writes no status, so tools would wait for ever for this field. */}}
  {{- range $crd.spec.versions }}
    {{- $status := unset .schema.openAPIV3Schema.properties.status "default" }}
    {{- $_ := unset $status.properties "observedGeneration" }}
  {{- end }}
{{- end }}
{{- $metadata := dict "annotations" (include "trimtab.keep" $ | fromYaml) "labels" (include "trimtab.labels" $ | fromYaml) }}
---
{{ mergeOverwrite $crd (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
