{{- if include "vandalwatch.hasOperator" . }}
{{- $text := .Files.Get "rules/alerts.yaml" | replace `job="vandalwatch"` (printf "job=%q" (include "vandalwatch.job" .)) }}
{{- $groups := (fromYaml $text).groups }}
{{- $unknown := .Values.monitoring.disabledAlerts }}
{{- range $group := $groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $unknown = without $unknown .alert }}
{{- $_ := set .annotations "runbook_url" (replace "docs/runbook.md" $.Values.monitoring.runbookUrl .annotations.runbook_url) }}
{{- /* Alertmanager routes by it, and the rules' sums drop it. */}}
{{- $_ := set .labels "namespace" $.Release.Namespace }}
{{- if not (has .alert $.Values.monitoring.disabledAlerts) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- with $unknown }}{{ fail (print "monitoring.disabledAlerts: there is no alert " (join ", " .)) }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vandalwatch.metadata" (list . "alerts") | nindent 2 }}
    {{- range $label, $value := .Values.monitoring.labels }}
    {{ quote $label }}: {{ quote $value }}
    {{- end }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
