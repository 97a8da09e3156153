{{- /*
No hook: one that ran before the install would find no database. Every new pod applies pending migrations too,
under the same lock and in one transaction, and old pods serve until new ones are ready. What only this Job does
is to make the image's models the defaults. A Job cannot change, so each revision and each spec has its own.
*/}}
{{- define "vandalwatch.migration" -}}
{{- $id := list . "migrate" dict -}}
metadata:
  {{- include "vandalwatch.podMetadata" $id | nindent 2 }}
spec:
  {{- include "vandalwatch.podSpec" $id | nindent 2 }}
  restartPolicy: OnFailure
  containers:
    - name: migrate
      args: [migrate]
      {{- include "vandalwatch.ownContainer" (list . .Values.jobResources) | nindent 6 }}
        {{- include "vandalwatch.databaseEnv" . | nindent 8 }}
  volumes:
    {{- include "vandalwatch.ownVolumes" . | nindent 4 }}
{{- end }}
{{- if not .Values.maintenance }}
{{- $pod := include "vandalwatch.migration" . }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "vandalwatch.name" . }}-migrate-{{ .Release.Revision }}-{{ sha256sum $pod | trunc 6 }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "vandalwatch.labels" (list . "migrate") | nindent 4 }}
spec:
  backoffLimit: 20
  template:
    {{- $pod | nindent 4 }}
{{- end }}
