# Written from its documented names.
targets:
  - labels: {job: kubelet, instance: "node-2:10250", node: node-2}
    series: |
      container_memory_working_set_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z"} 101
      container_cpu_usage_seconds_total{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z"} 0 +0.024
      container_spec_memory_limit_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z"} 0
      container_memory_working_set_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="POD"} 1
      container_cpu_usage_seconds_total{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="POD"} 0 +0
      container_spec_memory_limit_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="POD"} 0
      container_memory_working_set_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 100
      container_cpu_usage_seconds_total{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 0 +0.024
      container_spec_memory_limit_bytes{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 400
      container_spec_cpu_quota{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 3000
      container_spec_cpu_period{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 100000
      container_cpu_cfs_periods_total{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 0 +10
      container_cpu_cfs_throttled_periods_total{namespace="shop",pod="checkout-7d9f8b6c5d-x2x4z",container="app"} 0 +9
      container_memory_working_set_bytes{namespace="shop",pod="search-0",container="app"} 900
      container_cpu_usage_seconds_total{namespace="shop",pod="search-0",container="app"} 0 +0.5
      container_spec_memory_limit_bytes{namespace="shop",pod="search-0",container="app"} 0
      container_memory_working_set_bytes{namespace="shop",pod="search-0",container="proxy"} 95
      container_cpu_usage_seconds_total{namespace="shop",pod="search-0",container="proxy"} 0 +0.01
      container_spec_memory_limit_bytes{namespace="shop",pod="search-0",container="proxy"} 100
      container_spec_cpu_quota{namespace="shop",pod="search-0",container="proxy"} 10000
      container_spec_cpu_period{namespace="shop",pod="search-0",container="proxy"} 100000
      container_memory_working_set_bytes{namespace="shop",pod="redis-exporter-5c6d7f8b9-bbbbb",container="app"} 7
      container_cpu_usage_seconds_total{namespace="shop",pod="redis-exporter-5c6d7f8b9-bbbbb",container="app"} 0 +0.01
      container_spec_memory_limit_bytes{namespace="shop",pod="redis-exporter-5c6d7f8b9-bbbbb",container="app"} 0
  # Its pod is not Redis's.
  - labels: {job: redis-exporter, instance: "10.1.0.7:9121", namespace: shop, pod: redis-exporter-5c6d7f8b9-bbbbb}
    series: |
      redis_up 1
  - labels: {job: cadvisor, instance: "docker-1:8080"}
    series: |
      container_memory_working_set_bytes{id="/"} 9000
      container_cpu_usage_seconds_total{id="/"} 0 +2
      container_spec_memory_limit_bytes{id="/"} 0
      container_memory_working_set_bytes{name="shop-db-1",container_label_com_docker_compose_service="db"} 950
      container_cpu_usage_seconds_total{name="shop-db-1",container_label_com_docker_compose_service="db"} 0 +0.3
      container_spec_memory_limit_bytes{name="shop-db-1",container_label_com_docker_compose_service="db"} 1000
      container_spec_cpu_quota{name="shop-db-1",container_label_com_docker_compose_service="db"} 100000
      container_spec_cpu_period{name="shop-db-1",container_label_com_docker_compose_service="db"} 100000
      container_cpu_cfs_periods_total{name="shop-db-1",container_label_com_docker_compose_service="db"} 0 +10
      container_cpu_cfs_throttled_periods_total{name="shop-db-1",container_label_com_docker_compose_service="db"} 0 +1
      container_oom_events_total{name="shop-db-1",container_label_com_docker_compose_service="db"} 0 then 1
      container_start_time_seconds{name="shop-db-1",container_label_com_docker_compose_service="db"} now-200
      container_memory_working_set_bytes{name="shop_mailer_1"} 10
      container_cpu_usage_seconds_total{name="shop_mailer_1"} 0 +0.1
      container_spec_memory_limit_bytes{name="shop_mailer_1"} 0
      container_memory_working_set_bytes{name="shop_mailer_2"} 20
      container_cpu_usage_seconds_total{name="shop_mailer_2"} 0 +0.1
      container_spec_memory_limit_bytes{name="shop_mailer_2"} 0
things:
  checkout: {memory: [100, 400], cpu: [0.024, 0.03], throttling: 90}
  search: {memory: 995, cpu: 0.51, container memory: 95}
  redis: {up: 1, memory: null}
  db: {memory: [950, 1000], cpu: [0.3, 1], throttling: 10, oom kills: 1, started: 200}
  mailer: {memory of shop_mailer_2: 20}
trouble: {checkout: [cpu, throttling], search: [container memory], db: [memory, oom kills]}
