{{- if .Values.openScores.enabled }}
{{- /* Apart from the gateway's Service, so that exposing the one does not expose the other. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "vandalwatch.metadata" (list . "scores") | nindent 2 }}
  annotations: {{ toJson .Values.openScores.annotations }}
spec:
  type: {{ .Values.openScores.type }}
  selector:
    {{- include "vandalwatch.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: scores, port: 8081, targetPort: scores, appProtocol: {{ ternary "https" "http" .Values.tls.enabled }}}
{{- end }}
