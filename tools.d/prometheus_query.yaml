name: prometheus_query
description: Run PromQL, now or at a time; with start, summarise a range.
params:
  query: {type: string}
  time: {type: time, required: false}
  start: {type: time, description: Such as now-1h, required: false}
  end: {type: time, required: false}
examples:
  - ask: Run sum(rate(grpc_calls_total[5m])) by (service)
    params: {query: "sum(rate(grpc_calls_total[5m])) by (service)"}
  - ask: What does up{job="redis"} return?
    params: {query: 'up{job="redis"}'}
  - ask: What is the current value of redis_connected_clients?
    params: {query: redis_connected_clients}
  - ask: kafka_consumergroup_lag
    params: {query: kafka_consumergroup_lag}
  - ask: How has node_load5 changed over the last 6 hours?
    params: {query: node_load5, start: 6h}
  - ask: Any spikes in rate(smtp_errors_total[5m]) since yesterday?
    params: {query: "rate(smtp_errors_total[5m])", start: yesterday}
  - ask: What was jobs_pending 2 hours ago?
    params: {query: jobs_pending, time: 2 hours ago}
  - ask: Which scrape targets are down?
    params: {query: up == 0}
  - ask: 执行 PromQL：max(redis_memory_used_bytes)
    params: {query: max(redis_memory_used_bytes)}
  - ask: jobs_pending 最近1小时的趋势怎么样？
    params: {query: jobs_pending, start: 1h}
  - {ask: "How many targets are up?", params: {query: count(up == 1)}}
  - {ask: "Per-second rate of smtp_sent_total by job", params: {query: "sum by (job) (rate(smtp_sent_total[5m]))"}}
  - {ask: "highest jobs_pending", params: {query: "topk(1, jobs_pending)"}}
  - {ask: "total of jobs_pending", params: {query: sum(jobs_pending)}}
python: opsagent.tools.builtin.prometheus_query:prometheus_query
