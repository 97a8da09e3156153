{{- range $service, $own := .Values.services }}
{{- if include "vandalwatch.autoscaled" (list $ $service $own) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "vandalwatch.metadata" (list $ $service) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "vandalwatch.name" $ }}-{{ $service }}}
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.maxReplicas }}
  {{- /* A Python process is full at one core, whatever its request. */}}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: {{ quote $.Values.autoscaling.targetCPU }}}
{{- end }}
{{- end }}
