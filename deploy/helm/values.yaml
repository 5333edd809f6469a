# PostgreSQL, Redis and S3 are yours to provide. See docs/deployment.md.

# The chart holds no secret. Each is read from the Secret `name`, unless it gives a `name` of its own.
secrets:
  name: regionseek
  databaseUrl: { key: database-url }
  redisUrl: { key: redis-url }
  s3AccessKey: { key: s3-access-key }
  s3SecretKey: { key: s3-secret-key }
  clusterSecret: { key: cluster-secret }
  adminKey: { key: admin-key }

s3:
  endpoint: "" # required, such as http://minio.storage:9000
  bucket: regionseek
  region: ""
  useAwsRole: false # the service account's role, in place of the two keys

# A Secret with tls.crt, tls.key and ca.crt. It gives the gateway TLS, and the inner services mutual TLS.
tls:
  secretName: ""

# Any volume that holds the models, such as {persistentVolumeClaim: {claimName: models}}. Nothing is downloaded then.
models:
  volume: {}

shards:
  count: 1
  standby: 0 # a second set of this many shards, which follows the catalog but is not asked

# What every service has, unless it says otherwise below.
defaults:
  image:
    repository: regionseek
    tag: "" # the chart's appVersion
    pullPolicy: IfNotPresent
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 8
    cpuPercent: 70
  maxUnavailable: 1 # the disruption budget
  drainSeconds: 30 # a stopping pod serves on until DNS caches have forgotten it
  stopSeconds: 60 # then running calls finish, and a shard saves its snapshot
  settings: {} # those of docs/settings.md, such as {max_backlog: 500000}
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: { type: RuntimeDefault }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

services:
  gateway: {}
  # Accepts images and embeds queries.
  ingestion:
    resources:
      requests: { cpu: "1", memory: 2Gi }
      limits: { memory: 4Gi }
  # Embeds the images that wait. Each worker takes a core.
  queue:
    replicas: 1
    settings: { workers: 2 }
    resources:
      requests: { cpu: "2", memory: 2Gi }
      limits: { memory: 4Gi }
    autoscaling:
      minReplicas: 1
      backlogPerReplica: 2000
  # These are for each shard, of up to 250,000 `hybrid` images. See "Sizing a shard" in docs/deployment.md.
  indexing:
    resources:
      requests: { cpu: "1", memory: 5Gi, ephemeral-storage: 8Gi }
      limits: { memory: 10Gi }
  matching: {}
  prediction: {}
  clustering:
    replicas: 1
    resources:
      requests: { cpu: 100m }
  # Celery's, which learns codebooks.
  worker:
    replicas: 1
    resources:
      requests: { cpu: "1", memory: 3Gi }
      limits: { memory: 4Gi }

# The job that runs `regionseek migrate` at each install and upgrade. It too starts from `defaults`.
migration:
  resources:
    requests: { cpu: 100m }

gatewayService:
  type: ClusterIP
  annotations: {}

imagePullSecrets: []

serviceAccount:
  annotations: {}

networkPolicy:
  enabled: true
  clients: [] # the peers that may call the gateway; none means anyone
  scrapers: # the peers that may read metrics; none means anyone
    - namespaceSelector: {}
  egress: [] # with any rule here, pods reach only that, DNS and each other

# These need the Prometheus Operator.
monitoring:
  enabled: false
  labels: {} # those that your Prometheus selects by
  alerts:
    enabled: true
    backlogSeconds: 1800
    failedShare: 0.02
    searchSeconds: 1
    shardLagChanges: 5000
