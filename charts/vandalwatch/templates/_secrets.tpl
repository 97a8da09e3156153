{{- define "vandalwatch.tokensSecret" -}}
{{ .Values.tokens.existingSecret | default (print (include "vandalwatch.name" .) "-tokens") }}
{{- end }}

{{- define "vandalwatch.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print (include "vandalwatch.name" .) "-tls") }}
{{- end }}

{{/* What the cluster has in the release's Secret of that name, decoded, as JSON. */}}
{{- define "vandalwatch.stored" -}}
{{- $ := first . }}{{ $decoded := dict }}
{{- range $key, $value := (lookup "v1" "Secret" $.Release.Namespace (print (include "vandalwatch.name" $) "-" (index . 1))).data }}
{{- $_ := set $decoded $key (b64dec $value) }}
{{- end }}
{{- toJson $decoded }}
{{- end }}

{{/*
Takes the context, a name, and the data that the Secret should have. It is a hook, written only when that differs.
So it outlives the release, as the database does, and no rollback brings back a token that was withdrawn.
*/}}
{{- define "vandalwatch.secret" -}}
{{- if ne (toJson (index . 2)) (include "vandalwatch.stored" .) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "vandalwatch.metadata" . | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
type: Opaque
data:
  {{- range $key, $value := index . 2 }}
  {{ quote $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Where the password of the bundled postgresql or valkey is. */}}
{{- define "vandalwatch.password" -}}
{{- $ := first . }}{{ $server := index . 1 }}
{{- $secret := (get $.Values $server).passwordSecret | default (print (include "vandalwatch.name" $) "-" $server) -}}
{secretKeyRef: {name: {{ quote $secret }}, key: password}}
{{- end }}

{{/* It goes into a URL and a line of SQL. */}}
{{- define "vandalwatch.checkPassword" -}}
[[ $PASSWORD =~ ^[A-Za-z0-9._~-]+$ ]] || { echo "The password may hold only letters, digits and ._~- and no line break." >&2; exit 1; }
{{- end }}

{{- define "vandalwatch.databaseEnv" -}}
{{- with .Values.postgresql.urlSecret -}}
- name: VANDALWATCH_DATABASE_URL
  valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.postgresql.urlSecretKey }}}}
{{- else -}}
{{- /* Channel binding proves the server by the password, so a certificate that it has not reloaded is no harm. */ -}}
- name: VANDALWATCH_DATABASE_URL
  value: postgresql://vandalwatch@{{ include "vandalwatch.name" . }}-postgresql:5432/vandalwatch{{ if .Values.tls.enabled }}?sslmode=require&channel_binding=require{{ end }}
- name: PGPASSWORD
  valueFrom: {{ include "vandalwatch.password" (list . "postgresql") }}
{{- end }}
{{- end }}

{{- define "vandalwatch.brokerEnv" -}}
{{- if contains " valkey " (include "vandalwatch.bundled" .) -}}
- name: BROKER_PASSWORD
  valueFrom: {{ include "vandalwatch.password" (list . "valkey") }}
- name: VANDALWATCH_BROKER_URL
  value: valkey://:$(BROKER_PASSWORD)@{{ include "vandalwatch.name" . }}-valkey:6379
{{- else if .Values.valkey.urlSecret -}}
- name: VANDALWATCH_BROKER_URL
  valueFrom: {secretKeyRef: {name: {{ quote .Values.valkey.urlSecret }}, key: {{ quote .Values.valkey.urlSecretKey }}}}
{{- end }}
{{- end }}
