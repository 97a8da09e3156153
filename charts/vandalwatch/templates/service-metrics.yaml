{{- /* Apart from the gateway's Service, which may be exposed. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "vandalwatch.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "vandalwatch.releaseSelector" . | nindent 4 }}
    vandalwatch/metrics: "true"
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
