# The whole cluster on one machine. Fill in .env first; docs/deployment.md says how.
name: regionseek

x-variables: &variables
  REGIONSEEK_DATABASE_URL: postgresql://regionseek:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/regionseek
  REGIONSEEK_REDIS_URL: redis://:${VALKEY_PASSWORD:?set it in .env}@valkey:6379
  REGIONSEEK_S3_ENDPOINT: http://minio:9000
  REGIONSEEK_S3_ACCESS_KEY: regionseek
  REGIONSEEK_S3_SECRET_KEY: ${MINIO_PASSWORD:?set it in .env}
  REGIONSEEK_CLUSTER_SECRET: ${REGIONSEEK_CLUSTER_SECRET:?set it in .env}
  REGIONSEEK_INGESTION_ADDRESS: ingestion:7400
  REGIONSEEK_CLUSTERING_ADDRESS: clustering:7400
  REGIONSEEK_MATCHING_ADDRESS: matching:7400
  REGIONSEEK_PREDICTION_ADDRESS: prediction:7400
  REGIONSEEK_SHARD_ADDRESSES: indexing-0:7400
  REGIONSEEK_METRICS_PORT: "7402"

x-program: &program
  image: regionseek:0.2.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["cache:/cache"]
  environment: *variables
  env_file:
    - { path: settings.env, required: false }

x-service: &service
  <<: *program
  restart: unless-stopped
  stop_grace_period: 60s # running calls finish, and then a shard saves its snapshot
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    test: # with no proxy, which Docker may set for every container
      - CMD
      - python
      - -c
      - "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:7402/readyz')"
    interval: 10s
    start_period: 30m # the first start downloads up to 1.6 GB of models

x-storage-check: &storage-check
  interval: 5s
  start_period: 1m

services:
  gateway:
    <<: *service
    command: [run, gateway]
    environment:
      <<: *variables
      REGIONSEEK_ADMIN_KEY: ${REGIONSEEK_ADMIN_KEY:?set it in .env}
      REGIONSEEK_PUBLIC_URL: ${REGIONSEEK_PUBLIC_URL:-}
      REGIONSEEK_CORS_ORIGINS: ${REGIONSEEK_CORS_ORIGINS:-}
    ports:
      - ${GATEWAY_ADDRESS:-127.0.0.1}:${GATEWAY_GRPC_PORT:-7400}:7400
      - ${GATEWAY_ADDRESS:-127.0.0.1}:${GATEWAY_HTTP_PORT:-7401}:7401
    depends_on:
      ingestion: { condition: service_healthy }
      indexing-0: { condition: service_healthy }
      clustering: { condition: service_healthy }
      matching: { condition: service_healthy }
      prediction: { condition: service_healthy }

  # Accepts images and embeds queries.
  ingestion:
    <<: *service
    command: [run, ingestion]
    environment:
      <<: *variables
      REGIONSEEK_WORKERS: "0"

  # Embeds the images that wait.
  queue:
    <<: *service
    command: [run, ingestion]
    environment:
      <<: *variables
      REGIONSEEK_WORKERS: ${QUEUE_WORKERS:-2}

  indexing-0:
    <<: *service
    command: [run, indexing]
    environment:
      <<: *variables
      REGIONSEEK_SHARD: "0"

  clustering:
    <<: *service
    command: [run, clustering]

  worker:
    <<: *service
    command: [run, worker]

  matching:
    <<: *service
    command: [run, matching]

  prediction:
    <<: *service
    command: [run, prediction]

  # The others start after it, so it alone builds the image.
  migrate:
    <<: *program
    build: .
    pull_policy: build
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }
      minio: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: regionseek
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["catalog:/var/lib/postgresql/data"]
    healthcheck:
      <<: *storage-check
      # Over TCP, since the server that first sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, regionseek]

  # It keeps nothing: the queues are refilled from the catalog.
  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in .env}
    healthcheck:
      <<: *storage-check
      test: [CMD, valkey-cli, -e, ping]

  # Silo is a maintained fork of MinIO.
  minio:
    image: pgsty/silo:RELEASE.2026-09-03T13-18-01Z
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: regionseek
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?set it in .env}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["blobs:/data"]
    healthcheck:
      <<: *storage-check
      test: [CMD, silo, healthcheck, ready]

volumes:
  catalog:
  blobs:
  cache:
