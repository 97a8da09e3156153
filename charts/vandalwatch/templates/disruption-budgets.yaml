{{- /* One pod at a time, so that a single replica never blocks the draining of its node. */}}
{{- range $service, $_ := .Values.services }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "vandalwatch.metadata" (list $ $service) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" (list $ $service) | nindent 6 }}
{{- end }}
