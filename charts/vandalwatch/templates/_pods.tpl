{{/* What the pods have in common. A third item in the list holds the component's own values. */}}

{{- define "vandalwatch.podMetadata" -}}
{{- $ := first . }}{{ $annotations := deepCopy $.Values.podAnnotations }}
{{- /* Our pods read their settings once, so a change has to replace them. */}}
{{- if not (has (index . 1) (list "postgresql" "valkey")) }}
{{- $settings := (include (print $.Template.BasePath "/configmap-settings.yaml") $ | fromYaml).data }}
{{- $_ := set $annotations "checksum/settings" (toJson $settings | sha256sum) }}
{{- end }}
{{- $scraped := dict "vandalwatch/metrics" (hasKey $.Values.services (index . 1) | toString) -}}
labels: {{ merge (include "vandalwatch.selector" . | fromYaml) $scraped $.Values.podLabels | toJson }}
annotations: {{ toJson $annotations }}
{{- end }}

{{- define "vandalwatch.podSpec" -}}
{{- $ := first . }}{{ $own := index . 2 -}}
automountServiceAccountToken: false
{{- /* Else Kubernetes sets VANDALWATCH_METRICS_PORT and the like, after the Services' names. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  fsGroupChangePolicy: OnRootMismatch
  {{- range $key, $value := ternary $own.podSecurityContext $.Values.podSecurityContext (hasKey $own "podSecurityContext") }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $own $key | default (get $.Values $key) }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the values of an image, and resources. */}}
{{- define "vandalwatch.container" -}}
{{- $image := first . -}}
image: {{ print $image.repository ":" (include "vandalwatch.text" $image.tag) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson (index . 1) }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* A container of our own image. Takes the context and resources. It ends with `env`, to be added to. */}}
{{- define "vandalwatch.ownContainer" -}}
{{- $ := first . }}{{ $name := include "vandalwatch.name" $ }}
{{- $_ := required "name the image that `make image` built: --set image.repository=REGISTRY/vandalwatch,image.tag=TAG" $.Values.image.repository }}
{{- $image := merge (dict "tag" ($.Values.image.tag | default $.Chart.AppVersion)) $.Values.image -}}
{{ include "vandalwatch.container" (list $image (index . 1)) }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: tokens, mountPath: /etc/vandalwatch/tokens, readOnly: true}
  {{- if $.Values.tls.enabled }}
  - {name: tls, mountPath: /etc/vandalwatch/tls, readOnly: true}
  {{- end }}
  {{- range $.Values.extraVolumeMounts }}
  - {{ toJson . }}
  {{- end }}
envFrom:
  - configMapRef: {name: {{ $name }}-settings}
env:
  {{- range $.Values.extraEnv }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "vandalwatch.ownVolumes" -}}
- {name: tmp, emptyDir: {}}
- name: tokens
  secret:
    secretName: {{ include "vandalwatch.tokensSecret" . | quote }}
    defaultMode: 0440
    items: [{key: tokens.txt, path: tokens.txt}]
{{- include "vandalwatch.tlsVolume" . }}
{{- range .Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "vandalwatch.tlsVolume" -}}
{{- if .Values.tls.enabled }}
- name: tls
  secret:
    secretName: {{ include "vandalwatch.tlsSecret" . | quote }}
    defaultMode: 0440
    items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}, {key: ca.crt, path: ca.crt}]
{{- end }}
{{- end }}

{{/* Takes the context, and postgresql or valkey. */}}
{{- define "vandalwatch.volumeClaim" -}}
{{- $storage := (get (first .).Values (index . 1)).storage -}}
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ $storage.size | quote }}}}
  {{- with $storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
{{- end }}
