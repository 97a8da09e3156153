{{- range $server := list "postgresql" "valkey" }}
{{- if and (contains $server (include "vandalwatch.bundled" $)) (not (get $.Values $server).passwordSecret) }}
{{- $stored := include "vandalwatch.stored" (list $ $server) | fromJson }}
{{- include "vandalwatch.secret" (list $ $server (merge $stored (dict "password" (randAlphaNum 48)))) }}
{{- end }}
{{- end }}
