{{- /*
Callers get the address of every pod, and spread their calls over those that take a connection. So they know a
new pod before it is ready, and a name never stops resolving, which gRPC would answer with pauses of minutes.
*/}}
{{- range $service, $_ := omit .Values.services "gateway" "worker" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "vandalwatch.metadata" (list $ $service) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "vandalwatch.selector" (list $ $service) | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
{{- end }}
