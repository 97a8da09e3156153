{{- if not .Values.tokens.existingSecret }}
{{- $stored := include "vandalwatch.stored" (list . "tokens") | fromJson }}
{{- $lines := list }}
{{ include "vandalwatch.secret" (list . "tokens") }}
  {{- range $name, $role := merge (dict "services" "admin") .Values.tokens.names }}
  {{- if $role }}
  {{- $token := get $stored $name | trim | default (randAlphaNum 48) }}
  {{- $lines = append $lines (printf "%s %s %s\n" $name $role $token) }}
  {{ quote $name }}: {{ b64enc $token }}
  {{- end }}
  {{- end }}
  tokens.txt: {{ join "" $lines | b64enc }}
{{- end }}
