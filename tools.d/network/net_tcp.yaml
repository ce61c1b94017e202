name: net_tcp
description: Whether a TCP port accepts connections from here, and how fast.
params:
  host: {pattern: '[\w:][\w.:-]*'}
  port: {type: integer, minimum: 1, maximum: 65535}
examples:
  - {ask: "is port 5432 open on db-1?", params: {host: db-1, port: 5432}}
  - {ask: "can we connect to cache-1 on port 6379?", params: {host: cache-1, port: 6379}}
  - {ask: "is 10.0.0.5:22 reachable over tcp?", params: {host: 10.0.0.5, port: 22}}
  - {ask: "db-1 的 3306 端口通吗", params: {host: db-1, port: 3306}}
python: probes:tcp
readings:
  - {<<: &port {subject: "{port}", kind: port}, value: state}
  - {<<: *port, value: connect_ms, quantity: connect_time}
health:
  connect_time: {warning: {above: 1}}
next:
  - {tool: net_dns, params: {domain: "{host}"}, reason: whether one of its addresses is stale, when: trouble}
