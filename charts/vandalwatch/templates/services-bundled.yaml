{{- range $server, $port := dict "postgresql" 5432 "valkey" 6379 "torchserve" 8080 }}
{{- if contains $server (include "vandalwatch.bundled" $) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "vandalwatch.metadata" (list $ $server) | nindent 2 }}
spec:
  selector:
    {{- include "vandalwatch.selector" (list $ $server) | nindent 4 }}
  ports:
    - {name: {{ $server }}, port: {{ $port }}, targetPort: {{ $server }}}
{{- end }}
{{- end }}
