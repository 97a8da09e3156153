{{- if include "vandalwatch.hasOperator" . }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "vandalwatch.metadata" (list . "metrics") | nindent 2 }}
    {{- range $label, $value := .Values.monitoring.labels }}
    {{ quote $label }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.monitoring.interval }}
      {{- /* The operator has a label `service` too. Ours wins, and every series of a pod gets it. */}}
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "vandalwatch.job" . | quote }}}
        - {action: replace, targetLabel: service, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
{{- end }}
