# The half to tune on. README.md describes the keys.
questions:
- id: redis-is-up
  ask: is Redis up?
  tool: metric
  params: {name: up, subject: Redis}
  truth:
    up: redis_up
- id: postgres-is-down
  ask: is postgres up?
  during: postgres-down
  tool: metric
  params: {name: up, subject: postgres}
  truth:
    up: pg_up
- id: postgresql-is-up
  ask: is PostgreSQL running?
  during: redis-down
  tool: metric
  params: {name: up, subject: PostgreSQL}
  truth:
    up: pg_up
- id: payments-hangs
  ask: is payments responding?
  during: payments-frozen
  tool: metric
  params: {name: up, subject: payments}
  truth:
    up: up{job="payments"}
- id: site-is-down
  ask: is shop.example.com up?
  during: certificate-expired
  tool: metric
  params: {name: up, subject: shop.example.com}
  truth:
    up: probe_success
- id: checkout-version
  ask: what version of checkout is live?
  tool: metric
  params: {name: version, subject: checkout}
  label:
  - count by (version) (checkout_build_info)
  - version
- id: payments-cpu
  ask: how much cpu is payments using?
  tool: metric
  params: {name: cpu, subject: payments}
  truth:
    percent: 100 * sum(rate(process_cpu_seconds_total{job="payments"}[$window]))
    cores: sum(rate(process_cpu_seconds_total{job="payments"}[$window]))
- id: nginx-memory
  ask: how much RAM is nginx using?
  tool: metric
  params: {name: memory, subject: nginx}
  truth:
    bytes: namedprocess_namegroup_memory_bytes{groupname="nginx", memtype="resident"}
- id: postgres-memory
  ask: how much memory does postgres take?
  tool: metric
  params: {name: memory, subject: postgres}
  truth:
    bytes: namedprocess_namegroup_memory_bytes{groupname="postgres", memtype="resident"}
- id: payments-memory
  ask: how big has payments got?
  during: payments-leak
  tool: metric
  params: {name: memory, subject: payments}
  truth:
    bytes: process_resident_memory_bytes{job="payments"}
- id: host-memory
  ask: memory on shop-1?
  tool: metric
  params: {name: memory, subject: shop-1}
  truth:
    percent: 100 - 100 * node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes
    bytes: node_memory_MemTotal_bytes - node_memory_MemAvailable_bytes
- id: worker-restarted
  ask: has the worker restarted?
  during: quiet-after-deploy
  tool: metric
  params: {name: restarts, subject: fulfilment}
  truth:
    count: changes(process_start_time_seconds{job="fulfilment-worker"}[1h])
- id: payments-no-restarts
  ask: has payments been restarting?
  tool: metric
  params: {name: restarts, subject: payments}
  truth:
    count: changes(process_start_time_seconds{job="payments"}[1h])
- id: checkout-errors
  ask: what share of checkout requests fail?
  during: redis-down
  tool: metric
  params: {name: error ratio, subject: checkout}
  truth:
    percent: 100 * sum(rate(http_requests_total{status=~"5.."}[$window])) / sum(rate(http_requests_total[$window]))
- id: payments-errors
  ask: error rate on payments?
  during: payments-leak
  tool: metric
  params: {name: error rate, subject: payments}
  truth:
    percent: 100 * sum(rate(payments_api_requests_total{code=~"5.."}[$window])) / sum(rate(payments_api_requests_total[$window]))
- id: checkout-p95
  ask: p95 of checkout?
  during: slow-payments
  tool: metric
  params: {name: latency, subject: checkout, quantile: 0.95}
  truth:
    seconds: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket[$window])))
- id: payments-p99
  ask: p99 latency for payments?
  during: slow-payments
  tool: metric
  params: {name: latency, subject: payments, quantile: 0.99}
  truth:
    seconds: histogram_quantile(0.99, sum by (le) (rate(payments_api_latency_seconds_bucket[$window])))
- id: checkout-median
  ask: median response time of checkout?
  tool: metric
  params: {name: latency, subject: checkout, quantile: 0.5}
  truth:
    seconds: histogram_quantile(0.5, sum by (le) (rate(http_request_duration_seconds_bucket[$window])))
- id: orders-route-p95
  ask: how slow is /orders?
  during: table-lock
  tool: metric
  params: {name: latency, subject: /orders, quantile: 0.95}
  truth:
    seconds: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{handler="/orders"}[$window])))
- id: redis-connections
  ask: how many clients are on redis?
  tool: metric
  params: {name: connections, subject: redis}
  truth:
    count: redis_connected_clients
    percent: 100 * redis_connected_clients / redis_config_maxclients
- id: nginx-connections
  ask: open connections at nginx?
  during: table-lock
  tool: metric
  params: {name: connections, subject: nginx}
  truth:
    count: nginx_connections_active
- id: queue-depth-any
  ask: is anything queued up?
  during: poison-message
  tool: metric
  params: {name: queue depth}
  truth:
    count: redis_key_size{key="queue:orders"}
- id: certificate-left
  ask: when does the cert for shop.example.com expire?
  tool: metric
  params: {name: certificate, subject: shop.example.com}
  truth:
    seconds: probe_ssl_earliest_cert_expiry - time()
    days: (probe_ssl_earliest_cert_expiry - time()) / 86400
- id: open-files
  ask: how many files does checkout on 8001 have open?
  during: file-leak
  tool: metric
  params: {name: open files, subject: '127.0.0.1:8001'}
  truth:
    count: process_open_fds{instance="127.0.0.1:8001"}
    percent: 100 * process_open_fds{instance="127.0.0.1:8001"} / process_max_fds
- id: orders-rate
  ask: how many orders are we taking?
  tool: metric
  params: {name: checkout_orders_total, subject: checkout}
  truth:
    per_second: sum(rate(checkout_orders_total[$window]))
- id: postgres-commits
  ask: commits per second in postgres?
  tool: metric
  params: {name: commits, subject: postgres}
  truth:
    per_second: sum(rate(pg_stat_database_xact_commit[$window]))
- id: health-latency
  ask: is Checkout slow?
  during: table-lock
  tool: service_health
  params: {service: Checkout}
  quantity: latency
  statistic: p95
  truth:
    seconds: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket[$window])))
- id: health-payments-errors
  ask: is payments ok?
  during: payments-leak
  tool: service_health
  params: {service: payments}
  quantity: error
  truth:
    percent: 100 * sum(rate(payments_api_requests_total{code=~"5.."}[$window])) / sum(rate(payments_api_requests_total[$window]))
- id: health-payments-latency
  ask: is the payments service slow?
  during: slow-payments
  tool: service_health
  params: {service: payments service}
  quantity: latency
  statistic: p95
  truth:
    seconds: histogram_quantile(0.95, sum by (le) (rate(payments_api_latency_seconds_bucket[$window])))
- id: health-redis-down
  ask: is redis healthy?
  during: redis-down
  tool: service_health
  params: {service: redis}
  finds: redis.*\bdown\b
- id: health-postgres-down
  ask: how is the postgres doing?
  during: postgres-down
  tool: service_health
  params: {service: postgres}
  finds: postgres.*\bdown\b
- id: host-data-tool
  ask: space on /data on shop-1?
  tool: query_disk_usage
  params: {host: shop-1, path: /data}
  truth:
    percent: 100 * (node_filesystem_size_bytes{mountpoint="/data"} - node_filesystem_free_bytes) / (node_filesystem_size_bytes - node_filesystem_free_bytes + node_filesystem_avail_bytes)
  within: 0.5
- id: host-data-free
  ask: how much is free on /data?
  tool: query_disk_usage
  params: {host: shop-1, path: /data}
  quantity: free
  truth:
    bytes: node_filesystem_avail_bytes{mountpoint="/data"}
    percent: 100 * node_filesystem_avail_bytes{mountpoint="/data"} / node_filesystem_size_bytes
- id: host-load
  ask: load on shop-1?
  tool: host_info
  params: {host: shop-1}
  quantity: ^load
  truth:
    count: node_load1
- id: alerts-count
  ask: what is firing?
  during: table-lock
  tool: alerts
  truth:
    count: count(ALERTS{alertstate="firing", severity!="none"}) or vector(0)
- id: alerts-named
  ask: is the probe alert firing?
  during: proxy-rate-limit
  tool: alerts
  params: {name: siteprobefailing}
  truth:
    count: count(ALERTS{alertstate="firing", severity!="none", alertname="SiteProbeFailing"}) or vector(0)
- id: targets-down
  ask: are any targets down?
  during: consumer-stopped
  tool: targets
  quantity: down
  truth:
    count: count(up == 0) or vector(0)
- id: targets-redis
  ask: is the redis target ok?
  during: redis-down
  tool: targets
  params: {job: redis}
  finds: redis.*\bdown\b
- id: logs-503
  ask: how many 503s did nginx give?
  during: proxy-rate-limit
  tool: search_logs
  params: {service: nginx, by: status}
  of: ^503$
  lines:
  - nginx/access.log
  - '" 503 '
- id: logs-500
  ask: how many 500s in the access log?
  during: postgres-down
  tool: search_logs
  params: {service: nginx, by: status}
  of: ^500$
  lines:
  - nginx/access.log
  - '" 500 '
- id: logs-auth
  ask: how many failed logins in the postgres log?
  during: postgres-password
  tool: search_logs
  params: {service: postgres, contains: password authentication failed}
  lines:
  - postgresql/*.log
  - password authentication failed
- id: logs-payments-errors
  ask: errors in the payments log?
  during: payments-leak
  tool: search_logs
  params: {service: payments}
  quantity: ^errors
  lines:
  - payments/*.log
  - level=ERROR
- id: risks-queue
  ask: what will break next?
  during: consumer-stopped
  tool: risks
  finds: queue
- id: risks-redis
  ask: is redis going to run out of anything?
  during: redis-memory
  tool: risks
  params: {subject: redis}
  finds: redis.*memory|memory.*redis
