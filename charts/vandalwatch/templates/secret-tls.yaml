{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $name := include "vandalwatch.name" . }}
{{- $hosts := concat (list "localhost") .Values.tls.extraHosts .Values.console.hosts }}
{{- range list "gateway" "scores" }}
{{- $hosts = concat $hosts (include "vandalwatch.serviceNames" (list $ .) | splitList " ") }}
{{- end }}
{{- range $service, $_ := omit .Values.services "gateway" }}
{{- $hosts = append $hosts (print $name "-" $service) }}
{{- end }}
{{- $data := include "vandalwatch.stored" (list . "tls") | fromJson }}
{{- if not (get $data "ca.key") }}
{{- $authority := genCA (print $name " authority") 3650 }}
{{- $data = dict "ca.crt" $authority.Cert "ca.key" $authority.Key }}
{{- end }}
{{- /* Other hosts need another certificate. The authority stays, as callers trust it. */}}
{{- if ne (get $data "hosts") (join " " $hosts) }}
{{- $addresses := list "127.0.0.1" }}
{{- range $hosts }}{{ if regexMatch `^[0-9.]+$|:` . }}{{ $addresses = append $addresses . }}{{ end }}{{ end }}
{{- $names := list }}
{{- range $hosts }}{{ if not (has . $addresses) }}{{ $names = append $names . }}{{ end }}{{ end }}
{{- $authority := buildCustomCert (get $data "ca.crt" | b64enc) (get $data "ca.key" | b64enc) }}
{{- $issued := genSignedCert $name $addresses $names 3650 $authority }}
{{- $data = mergeOverwrite $data (dict "tls.crt" $issued.Cert "tls.key" $issued.Key "hosts" (join " " $hosts)) }}
{{- end }}
{{- include "vandalwatch.secret" (list . "tls" $data) }}
{{- end }}
