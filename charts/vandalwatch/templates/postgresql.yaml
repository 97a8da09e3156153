{{- if contains "postgresql" (include "vandalwatch.bundled" .) }}
{{- $own := .Values.postgresql }}
{{- $id := list . "postgresql" $own }}
{{- $parameters := deepCopy $own.parameters }}
{{- if .Values.tls.enabled }}
{{- $_ := merge $parameters (dict "ssl" "on" "ssl_cert_file" "/tls/tls.crt" "ssl_key_file" "/tls/tls.key") }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "vandalwatch.metadata" $id | nindent 2 }}
spec:
  serviceName: {{ include "vandalwatch.name" . }}-postgresql
  replicas: 1
  {{- /* Under the default policy, a pod that never got ready is not replaced when its values are mended. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "vandalwatch.selector" $id | nindent 6 }}
  template:
    metadata:
      {{- include "vandalwatch.podMetadata" $id | nindent 6 }}
    spec:
      {{- include "vandalwatch.podSpec" $id | nindent 6 }}
      terminationGracePeriodSeconds: 120
      containers:
        - name: postgresql
          command:
            - bash
            - -euc
            - |
              {{- include "vandalwatch.checkPassword" . | nindent 14 }}
              {{- .Files.Get "files/start-postgresql.sh" | trim | nindent 14 }}
            - start-postgresql
          args:
            {{- range $parameter, $value := $parameters }}
            - {{ print "--" $parameter "=" (include "vandalwatch.text" $value) | toJson }}
            {{- end }}
          env:
            - {name: PGDATA, value: /data/cluster}
            - {name: PGUSER, value: postgres}
            - {name: PGHOST, value: /tmp}
            - name: PASSWORD
              valueFrom: {{ include "vandalwatch.password" $id }}
          ports:
            - {name: postgresql, containerPort: 5432}
          {{- /* No liveness probe: it would cut short a long recovery, again and again. */}}
          readinessProbe: {exec: {command: [pg_isready, --quiet]}, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 6}
          {{- include "vandalwatch.container" (list $own.image $own.resources) | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: shared-memory, mountPath: /dev/shm}
            {{- if .Values.tls.enabled }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory}}
        {{- include "vandalwatch.tlsVolume" . | indent 8 }}
  volumeClaimTemplates:
    - {{ include "vandalwatch.volumeClaim" $id | indent 6 | trim }}
{{- end }}
