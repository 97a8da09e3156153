{{- if and (ne .Values.service.type "ClusterIP") (not .Values.tls.enabled) }}
{{- fail (print "a gateway of type " .Values.service.type " needs tls.enabled, or tokens would leave the cluster in the clear") }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  {{- include "vandalwatch.metadata" (list . "gateway") | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "vandalwatch.selector" (list . "gateway") | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: {{ ternary "https" "kubernetes.io/h2c" .Values.tls.enabled }}
    - {name: http, port: 8080, targetPort: http, appProtocol: {{ ternary "https" "http" .Values.tls.enabled }}}
