{{- range $server := list "postgresql" "valkey" }}
{{- if and (contains $server (include "vandalwatch.bundled" $)) (not (get $.Values $server).passwordSecret) }}
---
{{ include "vandalwatch.secret" (list $ $server) }}
  password: {{ (include "vandalwatch.stored" (list $ $server) | fromJson).password | default (randAlphaNum 48) | b64enc }}
{{- end }}
{{- end }}
