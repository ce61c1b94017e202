# Held out: whoever works on the tools must not read this file.
questions:
- id: redis-is-down
  ask: is redis down?
  during: redis-down
  tool: metric
  params: {name: up, subject: redis}
  truth:
    up: redis_up
- id: nginx-is-up
  ask: is nginx alive?
  tool: metric
  params: {name: up, subject: nginx}
  truth:
    up: nginx_up
- id: worker-is-down
  ask: is the fulfilment worker running?
  during: consumer-stopped
  tool: metric
  params: {name: up, subject: fulfilment worker}
  truth:
    up: up{job="fulfilment-worker"}
- id: payments-version
  ask: which build is payments on?
  tool: metric
  params: {name: version, subject: payments}
  label:
  - app_info{job="payments"}
  - version
- id: redis-version
  ask: what redis version do we run?
  tool: metric
  params: {name: version, subject: redis}
  label:
  - redis_instance_info
  - redis_version
- id: postgres-version
  ask: which postgres version is this?
  tool: metric
  params: {name: version, subject: postgres}
  label:
  - pg_static
  - short_version
- id: host-cpu
  ask: cpu on shop-1?
  tool: metric
  params: {name: cpu, subject: shop-1}
  truth:
    percent: 100 - 100 * avg(rate(node_cpu_seconds_total{mode="idle"}[$window]))
- id: redis-memory
  ask: how much memory is redis holding?
  tool: metric
  params: {name: memory, subject: redis}
  truth:
    bytes: redis_memory_used_bytes
    percent: 100 * redis_memory_used_bytes / redis_memory_max_bytes
- id: redis-memory-full
  ask: how close is redis to maxmemory?
  during: redis-memory
  tool: metric
  params: {name: memory, subject: redis}
  truth:
    bytes: redis_memory_used_bytes
    percent: 100 * redis_memory_used_bytes / redis_memory_max_bytes
- id: data-disk
  ask: how full is /data?
  tool: metric
  params: {name: disk, subject: /data}
  truth:
    percent: 100 * (node_filesystem_size_bytes{mountpoint="/data"} - node_filesystem_free_bytes) / (node_filesystem_size_bytes - node_filesystem_free_bytes + node_filesystem_avail_bytes)
  within: 0.5
- id: host-root-disk
  ask: how full is the root disk on shop-1?
  tool: metric
  params: {name: disk, subject: shop-1}
  of: ^/$
  truth:
    percent: 100 * (node_filesystem_size_bytes{mountpoint="/"} - node_filesystem_free_bytes) / (node_filesystem_size_bytes - node_filesystem_free_bytes + node_filesystem_avail_bytes)
  within: 0.5
- id: checkout-requests
  ask: how many requests a second is checkout doing?
  tool: metric
  params: {name: requests, subject: checkout}
  truth:
    per_second: sum(rate(http_requests_total{job="checkout"}[$window]))
- id: payments-requests
  ask: how busy is payments?
  tool: metric
  params: {name: requests, subject: payments}
  truth:
    per_second: sum(rate(payments_api_requests_total[$window]))
- id: nginx-requests
  ask: rps at nginx?
  tool: metric
  params: {name: requests, subject: nginx}
  truth:
    per_second: sum(rate(nginx_http_requests_total[$window]))
- id: cart-requests
  ask: how much traffic does /cart get?
  tool: metric
  params: {name: requests, subject: /cart}
  truth:
    per_second: sum(rate(http_requests_total{handler="/cart"}[$window]))
- id: route-errors
  ask: how many calls to /checkout fail?
  during: payments-leak
  tool: metric
  params: {name: error ratio, subject: /checkout}
  truth:
    percent: 100 * sum(rate(http_requests_total{handler="/checkout", status=~"5.."}[$window])) / sum(rate(http_requests_total{handler="/checkout"}[$window]))
- id: instance-errors
  ask: error rate of the checkout on 8001?
  during: file-leak
  tool: metric
  params: {name: error ratio, subject: '127.0.0.1:8001'}
  truth:
    percent: 100 * sum(rate(http_requests_total{instance="127.0.0.1:8001", status=~"5.."}[$window])) / sum(rate(http_requests_total{instance="127.0.0.1:8001"}[$window]))
- id: postgres-connections
  ask: how close is postgres to max connections?
  tool: metric
  params: {name: connections, subject: postgres}
  truth:
    count: sum(pg_stat_activity_count)
    percent: 100 * sum(pg_stat_activity_count) / max(pg_settings_max_connections)
- id: pg-connections-locked
  ask: how many connections does the database have?
  during: table-lock
  tool: metric
  params: {name: connections, subject: postgresql}
  truth:
    count: sum(pg_stat_activity_count)
    percent: 100 * sum(pg_stat_activity_count) / max(pg_settings_max_connections)
- id: redis-hit-ratio
  ask: redis hit rate?
  tool: metric
  params: {name: hit rate, subject: redis}
  truth:
    percent: 100 * sum(rate(redis_keyspace_hits_total[$window])) / (sum(rate(redis_keyspace_hits_total[$window])) + sum(rate(redis_keyspace_misses_total[$window])))
- id: postgres-hit-ratio
  ask: postgres cache hit ratio?
  tool: metric
  params: {name: hit ratio, subject: postgres}
  truth:
    percent: 100 * sum(rate(pg_stat_database_blks_hit[$window])) / (sum(rate(pg_stat_database_blks_hit[$window])) + sum(rate(pg_stat_database_blks_read[$window])))
  within: 0.5
- id: queue-depth
  ask: how long is the orders queue?
  during: consumer-stopped
  tool: metric
  params: {name: queue depth, subject: orders}
  truth:
    count: redis_key_size{key="queue:orders"}
- id: certificate-any
  ask: any certificates about to run out?
  tool: metric
  params: {name: certificate}
  truth:
    seconds: probe_ssl_earliest_cert_expiry - time()
    days: (probe_ssl_earliest_cert_expiry - time()) / 86400
- id: database-size
  ask: how big is the shop database?
  tool: metric
  params: {name: database size, subject: postgres}
  of: ^shop$
  truth:
    bytes: pg_database_size_bytes{datname="shop"}
- id: errors-above
  ask: which services fail more than 10% of requests?
  during: postgres-down
  tool: metric
  params: {name: error ratio, above: 10}
  of: ^checkout$
  truth:
    percent: 100 * sum(rate(http_requests_total{status=~"5.."}[$window])) / sum(rate(http_requests_total[$window]))
- id: health-traffic
  ask: how is checkout doing?
  tool: service_health
  params: {service: checkout}
  quantity: request
  truth:
    per_second: sum(rate(http_requests_total{job="checkout"}[$window]))
- id: health-errors
  ask: is checkout healthy?
  during: postgres-password
  tool: service_health
  params: {service: checkout}
  quantity: error
  truth:
    percent: 100 * sum(rate(http_requests_total{status=~"5.."}[$window])) / sum(rate(http_requests_total[$window]))
- id: health-worst
  ask: which service is worst off?
  during: redis-memory
  tool: service_health
  of: ^checkout$
  quantity: error
  truth:
    percent: 100 * sum(rate(http_requests_total{status=~"5.."}[$window])) / sum(rate(http_requests_total[$window]))
- id: health-all-quiet
  ask: is everything fine?
  tool: service_health
  finds: null
- id: health-nginx
  ask: how much traffic is nginx passing?
  tool: service_health
  params: {service: nginx}
  quantity: request
  truth:
    per_second: sum(rate(nginx_http_requests_total[$window]))
- id: host-memory-tool
  ask: how much memory is in use on shop-1?
  tool: query_mem_usage
  params: {host: shop-1}
  truth:
    percent: 100 - 100 * node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes
    bytes: node_memory_MemTotal_bytes - node_memory_MemAvailable_bytes
- id: host-cpu-tool
  ask: how busy is shop-1?
  tool: query_cpu_usage
  params: {host: shop-1}
  truth:
    percent: 100 - 100 * avg(rate(node_cpu_seconds_total{mode="idle"}[$window]))
- id: host-uptime
  ask: how long has shop-1 been up?
  tool: host_info
  params: {host: shop-1}
  quantity: uptime
  truth:
    seconds: time() - node_boot_time_seconds
- id: alerts-none
  ask: any alerts?
  tool: alerts
  truth:
    count: count(ALERTS{alertstate="firing", severity!="none"}) or vector(0)
- id: alerts-host
  ask: any alerts on shop-1?
  during: consumer-stopped
  tool: alerts
  params: {host: shop-1}
  finds: OrderQueueBacklog
- id: targets-payments
  ask: can prometheus scrape payments?
  during: payments-frozen
  tool: targets
  params: {job: payments}
  quantity: down
  truth:
    count: count(up{job="payments"} == 0) or vector(0)
- id: targets-checkout
  ask: how many checkout instances are up?
  tool: targets
  params: {job: checkout}
  quantity: up
  truth:
    count: sum(up{job="checkout"})
- id: logs-by-path
  ask: which URLs give 500?
  during: payments-leak
  tool: search_logs
  params: {service: nginx, contains: '" 500 ', by: path}
  of: ^/checkout$
  lines:
  - nginx/access.log
  - '/checkout HTTP/1.1" 500 '
- id: logs-by-level
  ask: how many errors has checkout logged?
  during: redis-down
  tool: search_logs
  params: {service: checkout, by: level}
  of: (?i)^error$
  lines:
  - checkout/*.log
  - '"level": "error"'
- id: logs-declined
  ask: how many cards were declined?
  tool: search_logs
  params: {service: checkout, contains: card declined}
  lines:
  - checkout/*.log
  - card declined
- id: logs-worker-starts
  ask: how often has the worker started?
  during: poison-message
  tool: search_logs
  params: {service: fulfilment-worker, contains: worker started}
  lines:
  - fulfilment/*.log
  - worker started
- id: risks-certificate
  ask: is anything about to break?
  during: certificate-expired
  tool: risks
  finds: cert.*expired|expired.*cert
- id: risks-files
  ask: any risks for checkout?
  during: file-leak
  tool: risks
  params: {subject: checkout}
  finds: file|descriptor
