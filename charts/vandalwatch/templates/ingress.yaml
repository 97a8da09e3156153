{{- /* Two, as controllers tell gRPC from HTTP by an annotation on the whole Ingress. */}}
{{- range list (list "gateway" "grpc" "ingress" .Values.ingress) (list "console" "http" "console.ingress" .Values.console.ingress) }}
{{- $port := index . 1 }}{{ $key := index . 2 }}{{ $own := index . 3 }}
{{- if $own.enabled }}
{{- $host := required (print $key ".enabled needs " $key ".host") $own.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "vandalwatch.metadata" (list $ (first .)) | nindent 2 }}
  annotations: {{ toJson $own.annotations }}
spec:
  {{- with $own.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- /* Always, as tokens pass through it. Without a Secret, the controller uses its own certificate. */}}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $own.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "vandalwatch.name" $ }}-gateway, port: {name: {{ $port }}}}
{{- end }}
{{- end }}
