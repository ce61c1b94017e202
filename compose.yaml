# opsagent from the working tree, with Prometheus and node_exporter. Start it with `make up`.
name: opsagent

services:
  opsagent:
    build: {context: ., target: reloading}
    init: true
    ports: ["127.0.0.1:8080:8080"]
    environment:
      OPSAGENT_CONFIG: /app/deploy/config.yaml
      OPSAGENT_TOKEN: ${OPSAGENT_TOKEN:-}  # `make up` writes one to .env
      PROMETHEUS_URL: http://prometheus:9090
      # Passed on where they are set. With none of them, the embedded model answers.
      OPENAI_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_MODEL:
    volumes:
      - .:/app:ro
      - opsagent:/data
    depends_on: [prometheus]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    depends_on: [node-exporter]

  node-exporter:
    image: prom/node-exporter:v1.9.1
    command: [--path.rootfs=/host]
    pid: host
    volumes: ["/:/host:ro"]

volumes:
  opsagent:
  prometheus:
