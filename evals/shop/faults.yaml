# Each kind of fault, with its defaults. `--fault KIND:key=value,key=value` changes any of them.
# `ago` is when it began, counted back from the start. All but `overnight` go on while the shop runs.
kinds:
  bad_deploy: {service: checkout, host: web-2, ago: 25m, error_percent: 18}
  deploy: {service: cart, ago: 5h}                     # a harmless one, on every instance
  slow_route: {service: search, route: /suggest, ago: 40m, times: 12}
  dependency_down: {service: redis, ago: 15m, error_percent: 40}  # of its callers' requests
  target_down: {service: node, host: app-2, ago: 50m}  # only the scrape fails; `node` is the node_exporter
  traffic: {service: cart, ago: 20m, times: 0}
  cpu_busy: {host: app-1, ago: 30m, percent: 97}
  disk_filling: {host: db-1, mount: /var/lib/postgresql, ago: 20h, percent: 88}  # reached at the start
  memory_leak: {service: payments, host: app-1, ago: 10h, gib: 9}                # likewise
  queue_growing: {queue: emails, ago: 3h, per_minute: 25}
  cert_expiring: {domain: shop.example.com, days: 5}
  overnight: {service: payments, ago: 9h, lasts: 35m, error_percent: 14}

# What is staged when no fault is named.
usual: [bad_deploy, deploy, slow_route, target_down, disk_filling, memory_leak, queue_growing, cert_expiring, overnight]
