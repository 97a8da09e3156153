{{- $name := include "vandalwatch.name" . }}
{{- $sources := join " " .Values.sources }}
{{- if and (regexMatch `(^|[ ,])[a-z0-9_]+($|[ ,])|\.wiki[mp]edia\.org/` $sources) (not .Values.contact) }}
{{- fail "Wikimedia asks every tool to say who runs it: add --set contact=YOUR_EMAIL_ADDRESS. It is sent in the User-Agent" }}
{{- end }}
{{- $settings := dict "SOURCES" $sources "CONTACT" .Values.contact "DATABASE_WAIT_SECONDS" 600 "METRICS_PORT" 9090 "HEALTH_PORT" 50050 }}
{{- $_ := set $settings "TOKENS_FILE" "/etc/vandalwatch/tokens/tokens.txt" }}
{{- range $service, $_ := omit .Values.services "worker" }}
{{- $_ := set $settings (print (upper $service) "_ADDRESS") (print $name "-" $service ":50051") }}
{{- end }}
{{- $_ := set $settings "HTTP_ADDRESS" (print .Values.listenAddress ":8080") }}
{{- $hosts := concat (include "vandalwatch.serviceNames" (list . "gateway") | splitList " ") .Values.console.hosts }}
{{- $_ := set $settings "HTTP_HOSTS" (append $hosts .Values.console.ingress.host | compact) }}
{{- if .Values.openScores.enabled }}
{{- $_ := set $settings "OPEN_SCORES_ADDRESS" (print .Values.listenAddress ":8081") }}
{{- end }}
{{- if .Values.tls.enabled }}
{{- range $setting, $file := dict "TLS_CERT" "tls.crt" "TLS_KEY" "tls.key" "TLS_CA" "ca.crt" }}
{{- $_ := set $settings $setting (print "/etc/vandalwatch/tls/" $file) }}
{{- end }}
{{- end }}
{{- if .Values.torchserve.enabled }}
{{- $_ := set $settings "TORCHSERVE_URL" (print "http://" $name "-torchserve:8080") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vandalwatch.metadata" (list . "settings") | nindent 2 }}
data:
  {{- range $setting, $value := merge $settings .Values.settings }}
  {{- if not (kindIs "invalid" $value) }}
  VANDALWATCH_{{ $setting }}: {{ include "vandalwatch.text" $value | toJson }}
  {{- end }}
  {{- end }}
