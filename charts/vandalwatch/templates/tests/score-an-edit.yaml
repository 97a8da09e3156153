{{- $id := list . "test" dict }}
{{- $pod := include "vandalwatch.podMetadata" $id | fromYaml }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "vandalwatch.name" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $pod.labels }}
  annotations: {{ merge (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation") $pod.annotations | toJson }}
spec:
  {{- include "vandalwatch.podSpec" $id | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      command:
        - python
        - -c
        - |
          {{- .Files.Get "files/score_an_edit.py" | trim | nindent 10 }}
      {{- include "vandalwatch.ownContainer" (list . .Values.jobResources) | nindent 6 }}
  volumes:
    {{- include "vandalwatch.ownVolumes" . | nindent 4 }}
