# For compose.yaml. demo.sh puts loopback addresses in place of the two targets.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: node
    static_configs:
      - targets: ["node-exporter:9100"]
  - job_name: opsagent
    static_configs:
      - targets: ["opsagent:8080"]
