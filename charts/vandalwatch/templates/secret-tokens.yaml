{{- if not .Values.tokens.existingSecret }}
{{- $stored := include "vandalwatch.stored" (list . "tokens") | fromJson }}
{{- $data := dict }}{{ $file := "" }}
{{- range $name, $role := merge (dict "services" "admin") .Values.tokens.names }}
{{- if and $role (ne $role "none") }}
{{- $token := get $stored $name | trim | default (randAlphaNum 48) }}
{{- $_ := set $data $name $token }}
{{- $file = printf "%s%s %s %s\n" $file $name $role $token }}
{{- end }}
{{- end }}
{{- include "vandalwatch.secret" (list . "tokens" (set $data "tokens.txt" $file)) }}
{{- end }}
