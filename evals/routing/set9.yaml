name: open_tickets
description: Number of open support tickets for a team.
params:
  team: {type: string, description: Team name}
command: [echo, "14"]
---
name: pod_restarts
description: How many times the pods of a Kubernetes namespace restarted.
params:
  namespace: {type: string}
examples:
  - {ask: "Any pod restarts in kube-system?", params: {namespace: kube-system}}
command: [echo, '{"restarts": 7}']
---
name: rack_temp
description: Temperature of a rack in degrees Celsius.
params:
  rack: {type: string, description: Rack id such as A3}
command: [echo, "27.5"]
---
name: kafka_lag
description: Consumer lag of a Kafka consumer group, in messages.
params:
  group: {type: string}
command: [echo, "8123"]
---
name: db_connections
description: Current number of open connections to the Postgres database.
command: [echo, "187"]
---
name: order_status
description: Look up the shipping status of an order by its number.
params:
  order_id: {type: integer}
command: [echo, "order {{ order_id }}: shipped on 2026-12-20"]
---
name: restart_service
description: Restart a systemd service.
params:
  unit: {type: string}
command: [echo, "restarted {{ unit }}"]
mutates: true
---
name: logged_in_users
description: Who is logged in to this machine.
command: [echo, "deploy pts/0"]
---
name: dns_lookup
description: Resolve a domain name to its IP address.
params:
  domain: {type: string}
command: [echo, "203.0.113.9"]
---
name: weather
description: Current weather in a city.
params:
  city: {type: string}
command: [echo, "{{ city }}: 12 C, rain"]
---
name: feature_flag
description: Whether a feature flag is on in an environment.
params:
  flag: {type: string}
  env: {type: string, enum: [prod, staging], default: prod}
command: [echo, "{{ flag }} is on in {{ env }}"]
---
name: redis_hit_rate
description: Redis cache hit ratio, in percent.
command: [echo, "93.4"]
