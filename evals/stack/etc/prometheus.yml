global: {scrape_interval: "@interval@s", evaluation_interval: "@interval@s"}
rule_files: [rules.yml]
alerting:
  alertmanagers: [{static_configs: [{targets: ["127.0.0.1:@alertmanager@"]}]}]
scrape_configs:
  - job_name: checkout
    static_configs: [{targets: ["127.0.0.1:@checkout-1@", "127.0.0.1:@checkout-2@"], labels: {env: prod, team: storefront}}]
  - job_name: payments
    static_configs: [{targets: ["127.0.0.1:@payments@"], labels: {env: prod, team: billing}}]
  - job_name: fulfilment-worker
    static_configs: [{targets: ["127.0.0.1:@fulfilment@"], labels: {env: prod, team: storefront}}]
  - job_name: nginx
    static_configs: [{targets: ["127.0.0.1:@nginx-exporter@"], labels: {env: prod}}]
  - job_name: postgres-exporter
    static_configs: [{targets: ["127.0.0.1:@postgres-exporter@"], labels: {env: prod}}]
  - job_name: redis_exporter
    static_configs: [{targets: ["127.0.0.1:@redis-exporter@"], labels: {env: prod}}]
  - job_name: process-exporter
    static_configs: [{targets: ["127.0.0.1:@process-exporter@"], labels: {env: prod}}]
  - job_name: node
    static_configs: [{targets: ["127.0.0.1:@node-exporter@"], labels: {env: prod}}]
    metric_relabel_configs:
      # Of the machine's mounts only the root is the shop's. Its data volume is a tmpfs that stands in for a disk.
      - {source_labels: [mountpoint], regex: "|/|@root@/data", action: keep}
      - {source_labels: [mountpoint], regex: ".+/data", target_label: fstype, replacement: ext4}
  - job_name: blackbox
    metrics_path: /probe
    params: {module: [http_2xx]}
    static_configs: [{targets: ["https://127.0.0.1:@https@/healthz"], labels: {env: prod}}]
    relabel_configs:
      - {source_labels: [__address__], target_label: __param_target}
      - {target_label: instance, replacement: "https://shop.example.com/healthz"}
      - {target_label: __address__, replacement: "127.0.0.1:@blackbox-exporter@"}
