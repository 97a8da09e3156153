{{- if contains "valkey" (include "vandalwatch.bundled" .) }}
{{- $own := .Values.valkey }}
{{- $id := list . "valkey" $own }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "vandalwatch.metadata" $id | nindent 2 }}
spec:
  serviceName: {{ include "vandalwatch.name" . }}-valkey
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" $id | nindent 6 }}
  template:
    metadata:
      {{- include "vandalwatch.podMetadata" $id | nindent 6 }}
    spec:
      {{- include "vandalwatch.podSpec" $id | nindent 6 }}
      containers:
        - name: valkey
          {{- /* By standard input, so that no list of processes shows the password. */}}
          command:
            - bash
            - -euc
            - |
              {{- include "vandalwatch.checkPassword" . | nindent 14 }}
              exec valkey-server --dir /data --appendonly yes --save '' - <<<"requirepass $PASSWORD"
          env:
            - name: PASSWORD
              valueFrom: {{ include "vandalwatch.password" $id }}
          ports:
            - {name: valkey, containerPort: 6379}
          readinessProbe: {tcpSocket: {port: valkey}, periodSeconds: 5}
          {{- include "vandalwatch.container" (list $own.image $own.resources) | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - {{ include "vandalwatch.volumeClaim" $id | indent 6 | trim }}
{{- end }}
