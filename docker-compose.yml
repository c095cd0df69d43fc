# Kafka in KRaft mode and two nodes, on ports 4781 and 4782 of this machine. See docs/cluster.md.
name: statetape

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  environment:
    STATETAPE_KEY: ${STATETAPE_KEY:?every node needs the same master key, as from `openssl rand -hex 32`}
    STATETAPE_CONFIG: /etc/statetape.yaml
  configs:
    - { source: statetape, target: /etc/statetape.yaml }
  depends_on:
    kafka: { condition: service_healthy }

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A lone broker has no replica to fall back on, so it syncs each message to disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-broker-api-versions.sh", "--bootstrap-server", "localhost:9092"]
      interval: 10s
      timeout: 20s
      start_period: 60s

  node-1:
    <<: *node
    ports: ["127.0.0.1:4781:4780"]
    volumes: ["node-1:/data"]

  node-2:
    <<: *node
    ports: ["127.0.0.1:4782:4780"]
    volumes: ["node-2:/data"]

configs:
  statetape:
    content: |
      kafka: { brokers: ["kafka:9092"] }

volumes:
  kafka:
  node-1:
  node-2:
