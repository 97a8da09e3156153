{{- with .Values.monitoring.dashboards }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "vandalwatch.name" $ }}-dashboards
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "vandalwatch.labels" (list $ "dashboards") | nindent 4 }}
    {{- range $label, $value := .labels }}
    {{ quote $label }}: {{ quote $value }}
    {{- end }}
  annotations: {{ toJson .annotations }}
data:
  {{- ($.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
