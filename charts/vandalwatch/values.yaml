# README.md, beside this file, says what each value means.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

sources: []
contact: ""
botPasswordsSecret: ""
settings: {}
maintenance: false

# The measurements behind the resources are in docs/kubernetes.md.
services:
  gateway:
    replicas: 1
    maxReplicas: 3
    resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {cpu: 2, memory: 3Gi}}
  ingestion:
    replicas: 1
    maxReplicas: 3
    resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {cpu: 2, memory: 2Gi}}
  diffing:
    replicas: 1
    maxReplicas: 6
    resources: {requests: {cpu: 50m, memory: 192Mi}, limits: {cpu: 2, memory: 4Gi}}
  labeling:
    replicas: 1
    maxReplicas: 6
    resources: {requests: {cpu: 100m, memory: 384Mi}, limits: {cpu: 2, memory: 2Gi}}
  scoring:
    replicas: 1
    maxReplicas: 3
    resources: {requests: {cpu: 100m, memory: 448Mi}, limits: {cpu: 2, memory: 1Gi}}
  clustering:
    replicas: 1
    maxReplicas: 1
    resources: {requests: {cpu: 20m, memory: 192Mi}, limits: {cpu: 2, memory: 2Gi}}
  worker:
    replicas: 1
    maxReplicas: 1
    resources: {requests: {cpu: 50m, memory: 1Gi}, limits: {cpu: 2, memory: 3Gi}}
jobResources: {requests: {cpu: 10m, memory: 128Mi}, limits: {cpu: 1, memory: 512Mi}}
autoscaling:
  enabled: false
  targetCPU: 600m
shutdownDelaySeconds: 15

tokens:
  names: {admin: admin, reader: read}
  existingSecret: ""
tls:
  enabled: false
  existingSecret: ""
  extraHosts: []
networkPolicy:
  enabled: true
  gatewayFrom: []
  scoresFrom: []
  metricsFrom: []
  extraEgress: []

service:
  type: ClusterIP
  annotations: {}
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}
console:
  hosts: []
  ingress:
    enabled: false
    className: ""
    host: ""
    tlsSecret: ""
    annotations: {}
openScores:
  enabled: false
  type: ClusterIP
  annotations: {}

postgresql:
  urlSecret: ""
  urlSecretKey: url
  passwordSecret: ""
  image: {repository: docker.io/library/postgres, tag: 17-trixie, pullPolicy: IfNotPresent}
  storage: {size: 20Gi, className: ""}
  parameters: {max_connections: 200, shared_buffers: 256MB, max_wal_size: 1GB}
  resources: {requests: {cpu: 200m, memory: 512Mi}, limits: {cpu: 4, memory: 2Gi}}
  podSecurityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
valkey:
  enabled: true
  urlSecret: ""
  urlSecretKey: url
  passwordSecret: ""
  image: {repository: docker.io/valkey/valkey, tag: "8.1", pullPolicy: IfNotPresent}
  storage: {size: 1Gi, className: ""}
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {cpu: 1, memory: 128Mi}}
  podSecurityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
torchserve:
  enabled: false
  replicas: 1
  image: {repository: docker.io/pytorch/torchserve, tag: 0.12.0-cpu, pullPolicy: IfNotPresent}
  resources: {requests: {cpu: 100m, memory: 768Mi}, limits: {cpu: 2, memory: 3Gi}}

monitoring:
  prometheusOperator: auto
  labels: {}
  interval: 30s
  runbookUrl: docs/runbook.md
  disabledAlerts: []
  dashboards:
    enabled: true
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}

listenAddress: 0.0.0.0
podSecurityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
