# docs/kubernetes.md shows how to install this chart.

image:
  # No image is published. Build the Dockerfile, and push it to a registry of yours.
  repository: toolgate
  # By default the chart's appVersion. It may end in a digest, as in 0.1.0@sha256:…
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret that you make. Its keys are DATABASE_URL, REDIS_URL, TOOLGATE_ADMIN_TOKEN, TOOLGATE_INTERNAL_TOKEN and
# TOOLGATE_SECRET_KEY, and if you need them TOOLGATE_METRICS_TOKEN, TOOLGATE_PROXY_URL, HTTPS_PROXY and HTTP_PROXY.
existingSecret: toolgate

# Settings of both planes, by name. Each is a value, or a reference such as { secretKeyRef: { name: db, key: uri } }.
env: {}
# For both planes, such as a certificate authority's file.
volumes: []
volumeMounts: []

# How long a stopping pod goes on as usual, while Services and load balancers take it off their lists.
stopDelaySeconds: 5

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

gateway:
  # Null leaves the number to an autoscaler of yours.
  replicas: 2
  # How many pods may be evicted at once.
  maxUnavailable: 1
  port: 8080
  # Where apps reach it, such as https://llm.example.com
  publicUrl: ''
  # How long open requests get to finish when a pod stops.
  drainSeconds: 30
  env: {}
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
  service: { type: ClusterIP, annotations: {} }
  # Its host and path are those of publicUrl.
  ingress: { enabled: false, className: '', annotations: {}, tlsSecret: '' }
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# These mean the same as the gateway's.
policy:
  replicas: 2
  maxUnavailable: 1
  port: 8081
  publicUrl: ''
  env: {}
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
  service: { type: ClusterIP, annotations: {} }
  ingress: { enabled: false, className: '', annotations: {}, tlsSecret: '' }
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
