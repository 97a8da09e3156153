{{- /* Maintenance removes them. Helm 4 may not set a count of replicas that an autoscaler or a person has changed. */}}
{{- range $service, $own := ternary dict .Values.services .Values.maintenance }}
{{- $id := list $ $service $own }}
{{- $called := ne $service "worker" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vandalwatch.metadata" $id | nindent 2 }}
spec:
  {{- if not (include "vandalwatch.autoscaled" $id) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" $id | nindent 6 }}
  {{- /* An old pod stays until callers have had one connection's lifetime to find the new one. */}}
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      {{- include "vandalwatch.podMetadata" $id | nindent 6 }}
    spec:
      {{- include "vandalwatch.podSpec" $id | nindent 6 }}
      {{- /* A service gives calls in flight 25 seconds. */}}
      terminationGracePeriodSeconds: {{ add $.Values.shutdownDelaySeconds 35 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "vandalwatch.selector" $id | nindent 14 }}
      containers:
        - name: {{ $service }}
          args: [serve, {{ $service }}, --listen, "{{ $.Values.listenAddress }}:50051"]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50050}
            - {name: metrics, containerPort: 9090}
            {{- if eq $service "gateway" }}
            - {name: http, containerPort: 8080}
            {{- if $.Values.openScores.enabled }}
            - {name: scores, containerPort: 8081}
            {{- end }}
            {{- end }}
          {{- /* A start that cannot succeed ends by itself. One that takes long is waiting for a migration. */}}
          startupProbe: {grpc: {port: 50050}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 3600}
          readinessProbe: {grpc: {port: 50050}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}
          livenessProbe: {grpc: {port: 50050}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
          {{- if and $called $.Values.shutdownDelaySeconds }}
          lifecycle:
            preStop: {exec: {command: [sleep, {{ quote $.Values.shutdownDelaySeconds }}]}}
          {{- end }}
          {{- include "vandalwatch.ownContainer" (list $ $own.resources) | nindent 10 }}
            {{- include "vandalwatch.databaseEnv" $ | nindent 12 }}
            {{- if not $called }}
            {{- include "vandalwatch.brokerEnv" $ | nindent 12 }}
            {{- end }}
            {{- if and (eq $service "ingestion") $.Values.botPasswordsSecret }}
            - name: VANDALWATCH_BOT_PASSWORDS
              valueFrom: {secretKeyRef: {name: {{ quote $.Values.botPasswordsSecret }}, key: bot-passwords}}
            {{- end }}
      volumes:
        {{- include "vandalwatch.ownVolumes" $ | nindent 8 }}
{{- end }}
