{{/* Most helpers take a list: the chart's context, and then the name of a component. */}}

{{/* Short enough for the labels that Kubernetes derives from a StatefulSet's name. */}}
{{- define "vandalwatch.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-vandalwatch") (contains "vandalwatch" .Release.Name) }}
{{- if gt (len $name) 40 }}{{ trunc 34 $name }}{{ sha256sum $name | trunc 6 }}{{ else }}{{ $name }}{{ end }}
{{- end }}

{{/* The Prometheus job of all of the release's pods. */}}
{{- define "vandalwatch.job" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}

{{- define "vandalwatch.releaseSelector" -}}
app.kubernetes.io/name: vandalwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "vandalwatch.selector" -}}
{{ include "vandalwatch.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "vandalwatch.labels" -}}
{{- $ := first . -}}
{{ include "vandalwatch.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
helm.sh/chart: {{ $.Chart.Name }}-{{ $.Chart.Version | replace "+" "_" }}
{{- end }}

{{/* It ends with the labels, so that a caller may add to them. */}}
{{- define "vandalwatch.metadata" -}}
{{- $ := first . -}}
name: {{ include "vandalwatch.name" $ }}-{{ index . 1 }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "vandalwatch.labels" . | nindent 2 }}
{{- end }}

{{/* Helm reads a number from a file as a float, and would print 1000000 as 1e+06. */}}
{{- define "vandalwatch.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else if kindIs "slice" . }}{{ join "," . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}

{{/* Those of the optional parts that this release runs, with spaces around each. */}}
{{- define "vandalwatch.bundled" -}}
{{- if not .Values.postgresql.urlSecret }} postgresql {{ end }}
{{- if and .Values.valkey.enabled (not .Values.valkey.urlSecret) }} valkey {{ end }}
{{- if .Values.torchserve.enabled }} torchserve {{ end }}
{{- end }}

{{- define "vandalwatch.hasOperator" -}}
{{- $wanted := .Values.monitoring.prometheusOperator | toString }}
{{- if or (eq $wanted "true") (and (eq $wanted "auto") (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1")) }}yes{{ end }}
{{- end }}

{{/* Takes the context, a service, and its values. */}}
{{- define "vandalwatch.autoscaled" -}}
{{- $values := (first .).Values }}{{ $own := index . 2 }}
{{- if and $values.autoscaling.enabled (not $values.maintenance) $own.replicas (gt (int $own.maxReplicas) (int $own.replicas)) }}yes{{ end }}
{{- end }}

{{/* The names of a Service in the cluster, with spaces between them. */}}
{{- define "vandalwatch.serviceNames" -}}
{{- $short := print (include "vandalwatch.name" (first .)) "-" (index . 1) }}
{{- $long := print $short "." (first .).Release.Namespace -}}
{{ $short }} {{ $long }} {{ $long }}.svc {{ $long }}.svc.cluster.local
{{- end }}
