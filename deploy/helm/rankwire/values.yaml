# The operator's image. Pods copy the wrapper from it too, so GPU nodes must be able to pull it.
image:
  # Required, since no image is published: hack/image builds one.
  repository: ""
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent

# For the operator's own pods, as a list of {name: ...}. Workloads keep their own pull secrets.
imagePullSecrets: []

# Namespaces to serve; rights on workloads are granted only there. Empty: the whole cluster.
watchNamespaces: []

# The webhook that injects pods as they are created. Selectors and per-pod delivery need it.
admission:
  # Unset: on, except with watchNamespaces, since its rights reach the whole cluster.
  enabled: null

# One replica leads, and all serve the webhook. With none up, the pods that need it are not created.
replicas: 2

# plain or json
logFormat: plain
# error, warn, info or debug
logLevel: info

resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    memory: 320Mi

# Created only with two or more replicas: with one, it would block a node's drain.
podDisruptionBudget:
  enabled: true

# Adds Rankwire's resources to Kubernetes' view, edit and admin roles.
userRoles:
  enabled: true

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may read the metrics. Empty: anyone. The webhook's port stays open,
  # since the API server and every wrapped pod call it.
  metricsFrom: []
  # The only ports that the operator may connect to, besides DNS.
  apiServerPorts: [443, 6443]

# These two need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty: replicas prefer different nodes.
affinity: {}
