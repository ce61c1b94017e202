name: metric
description: Read any Prometheus metric by its name or in plain words, as a level, rate, ratio or quantile; grouped, ranked, over time or against earlier.
params:
  name: {type: string, entity: "quantity, metric", description: "A quantity such as up, memory, connections, hit ratio or queue depth; or a metric"}
  subject: {type: string, required: false, entity: "service, host"}
  where: {type: string, description: "Such as job=api,code=5xx", required: false}
  op: {type: string, enum: [auto, rate, increase, ratio, quantile], default: auto}
  quantile: {type: number, minimum: 0, maximum: 99.999, required: false}
  of: {type: string, description: "A ratio's numerator, as where", required: false}
  by: {type: string, description: "A label, or host, route, status, version", required: false}
  top: {type: integer, minimum: 1, maximum: 1000, required: false}
  above: {type: number, required: false}
  below: {type: number, required: false}
  window: {type: duration, minimum: 10, maximum: 31622400, required: false}
  at: {type: time, required: false}
  compare: {type: duration, description: "With so long before, such as 1d", required: false}
  limit: {type: number, description: To tell when it gets there, required: false}
examples:
  - {ask: "How deep is the invoices queue?", params: {name: queue depth invoices}}
  - {ask: "What is the consumer lag?", params: {name: consumer lag}}
  - {ask: "Requests of billing by status code", params: {name: requests, subject: billing, by: status}}
  - {ask: "Slowest 3 routes of api", params: {name: latency, subject: api, by: route, top: 3}}
  - {ask: "How many smtp_errors_total in the last 24 hours?", params: {name: smtp_errors_total, op: increase, window: 24h}}
  - {ask: "open connections compared with yesterday", params: {name: open connections, compare: 1d}}
  - {ask: "Has the memory of orders been growing for 6 hours?", params: {name: memory, subject: orders, window: 6h}}
  - {ask: "When will jobs_pending reach 10000?", params: {name: jobs_pending, limit: 10000}}
  - {ask: "Is valkey down?", params: {name: up, subject: valkey}}
  - {ask: "cache hit rate of memcached", params: {name: hit ratio, subject: memcached}}
  - {ask: "How close is mysql to its connection limit?", params: {name: connections, subject: mysql}}
  - {ask: "How much RAM does haproxy use?", params: {name: memory, subject: haproxy}}
  - {ask: "复制延迟是多少？", params: {name: 复制延迟}}
  - {ask: "api 各个接口的错误率", params: {name: 错误率, subject: api, by: route}}
needs: prometheus
python: opsagent.tools.builtin.services.metric:metric
