{{- if and .Values.torchserve.enabled (not .Values.maintenance) }}
{{- $own := .Values.torchserve }}
{{- $id := list . "torchserve" $own }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vandalwatch.metadata" $id | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" $id | nindent 6 }}
  template:
    metadata:
      {{- include "vandalwatch.podMetadata" $id | nindent 6 }}
    spec:
      {{- include "vandalwatch.podSpec" $id | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 10 }}
      containers:
        - name: torchserve
          command:
            - bash
            - -euc
            - |
              {{- .Files.Get "files/start-torchserve.sh" | trim | nindent 14 }}
          env:
            - {name: LISTEN_ADDRESS, value: {{ quote .Values.listenAddress }}}
          ports:
            - {name: torchserve, containerPort: 8080}
          readinessProbe: {httpGet: {path: /ping, port: torchserve}, periodSeconds: 5, timeoutSeconds: 5}
          lifecycle:
            preStop: {exec: {command: [sleep, {{ quote .Values.shutdownDelaySeconds }}]}}
          {{- include "vandalwatch.container" (list $own.image $own.resources) | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
        - name: sync
          args: [models, sync, --store, /tmp]
          {{- include "vandalwatch.ownContainer" (list . .Values.jobResources) | nindent 10 }}
      volumes:
        {{- include "vandalwatch.ownVolumes" . | nindent 8 }}
{{- end }}
