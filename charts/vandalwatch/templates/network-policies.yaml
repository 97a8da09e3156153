{{- define "vandalwatch.peer" -}}
{podSelector: {matchLabels: {{ include "vandalwatch.selector" . | fromYaml | toJson }}}}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $bundled := include "vandalwatch.bundled" . }}
{{- $services := keys .Values.services | sortAlpha }}
{{- $release := dict "podSelector" (dict "matchLabels" (include "vandalwatch.releaseSelector" . | fromYaml)) }}
{{- $callers := dict "ingestion" (list "gateway") "postgresql" (append $services "migrate") "valkey" (list "worker") "torchserve" (list "scoring") }}
{{- range list "diffing" "labeling" "scoring" "clustering" }}{{ $_ := set $callers . (list "ingestion") }}{{ end }}
{{- $ports := dict "postgresql" 5432 "valkey" 6379 "torchserve" 8080 }}
{{- /* These call out of the release, to addresses that the chart cannot know. */}}
{{- $outgoing := list "ingestion" }}
{{- if .Values.valkey.urlSecret }}{{ $outgoing = append $outgoing "worker" }}{{ end }}
{{- if .Values.postgresql.urlSecret }}{{ $outgoing = append $services "migrate" }}{{ end }}
{{- range $component := concat $services (list "migrate" "test") (splitList " " $bundled | compact) }}
{{- $confined := not (has $component $outgoing) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vandalwatch.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "vandalwatch.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if $confined }}, Egress{{ end }}]
  {{- if not (has $component (list "migrate" "test")) }}
  ingress:
    {{- if eq $component "gateway" }}
    - ports: [{port: 50051}, {port: 8080}]
      {{- with $policy.gatewayFrom }}
      from: {{ append . $release | toJson }}
      {{- end }}
    {{- if $.Values.openScores.enabled }}
    - ports: [{port: 8081}]
      {{- with $policy.scoresFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- end }}
    {{- with get $callers $component }}
    - ports: [{port: {{ get $ports $component | default 50051 }}}]
      from:
        {{- range . }}
        - {{ include "vandalwatch.peer" (list $ .) }}
        {{- end }}
    {{- end }}
    {{- if has $component $services }}
    - ports: [{port: 9090}]
      from: {{ $policy.metricsFrom | default (list (dict "namespaceSelector" dict)) | toJson }}
    {{- end }}
  {{- end }}
  {{- if $confined }}
  egress:
    - to: [{{ toJson $release }}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
