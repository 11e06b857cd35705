# The whole pipeline on one machine, with Apache Kafka and Valkey. It needs three secrets
# and a key set in the environment; docs/install.md has the commands.
name: capline

x-backends: &backends
  CAPLINE_KAFKA_BROKERS: kafka:9092
  CAPLINE_VALKEY_URL: valkey://valkey:6379
  CAPLINE_CAP_LAYOUT: ${CAPLINE_CAP_LAYOUT:-packages}

x-program: &program
  image: capline:compose
  pull_policy: never
  environment: *backends
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on:
    topics: { condition: service_completed_successfully }
    valkey: { condition: service_healthy }

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
      interval: 10s
      timeout: 20s
      retries: 12

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["valkey:/data"]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 2s

  topics:
    <<: *program
    build: .
    pull_policy: build
    command: [capline, topics, create]
    restart: on-failure
    depends_on:
      kafka: { condition: service_healthy }

  ingest:
    <<: *program
    command: [ingest]
    environment:
      <<: *backends
      CAPLINE_TMPX_KEYS: /run/secrets/tmpx-keys
      CAPLINE_PIXEL_SECRET: ${CAPLINE_PIXEL_SECRET:?see docs/install.md}
    secrets: [tmpx-keys]
    ports: ["127.0.0.1:8080:8080"]

  exposure-worker:
    <<: *program
    command: [exposure-worker]

  capfire-worker:
    <<: *program
    command: [capfire-worker]

  policy-reeval:
    <<: *program
    command: [policy-reeval]
    environment:
      <<: *backends
      CAPLINE_INGEST_METRICS: ingest:9090
      CAPLINE_ADMIN_TOKEN: ${CAPLINE_ADMIN_TOKEN:?see docs/install.md}
    ports: ["127.0.0.1:8081:8081"]

  identity-match:
    <<: *program
    command: [identity-match]
    environment:
      <<: *backends
      CAPLINE_TMPX_KEYS: /run/secrets/tmpx-keys
      CAPLINE_MATCH_TOKEN: ${CAPLINE_MATCH_TOKEN:?see docs/install.md}
    secrets: [tmpx-keys]
    ports: ["127.0.0.1:8082:8082"]

secrets:
  # From a variable, because the image's user could not read a mounted file of yours.
  tmpx-keys: { environment: TMPX_KEY_SET }

volumes:
  kafka:
  valkey:
