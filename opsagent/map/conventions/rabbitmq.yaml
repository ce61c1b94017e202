# RabbitMQ's own Prometheus plugin. Its queues are named only with per-object metrics, and summed otherwise.
when: [rabbitmq_identity_info, rabbitmq_queue_messages_ready]
thing: {type: rabbitmq, aliases: [rabbit, amqp], port: 5672}
owns: [rabbitmq_, erlang_, telemetry_scrape_]
parts: {queue: queue}
quantities:
  version: {promql: "group(rabbitmq_build_info{$it})", label: rabbitmq_version}
  queue depth: {promql: "sum(rabbitmq_queue_messages_ready{$it})", per: queue, whole: true}
  unacknowledged messages:
    promql: sum(rabbitmq_queue_messages_unacked{$it} or rabbitmq_queue_messages_unacknowledged{$it})
    per: queue
    whole: true
    floor: 100
    words: [unacked]
  consumers: {promql: "sum(rabbitmq_queue_consumers{$it})", per: queue, whole: true}
  unconsumed backlog:
    # Not of a queue for dead letters, which seldom has one.
    promql: >-
      sum(rabbitmq_queue_messages_ready{$it}) * (sum(rabbitmq_queue_consumers{$it}) == bool 0)
      * (sum(avg_over_time(rabbitmq_queue_consumers{$it}[6h:5m])) > bool 0.25)
    per: queue
    whole: true
    floor: 1
    bad_above: 0
  connections: {promql: "sum(rabbitmq_connections{$it})", floor: 20}
  memory:
    # At the limit it blocks every publisher.
    promql: max(rabbitmq_process_resident_memory_bytes{$it})
    limit: max(rabbitmq_resident_memory_limit_bytes{$it})
    unit: bytes
    floor: 50e6
  file descriptors: {promql: "max(rabbitmq_process_open_fds{$it})", limit: "max(rabbitmq_process_max_fds{$it})"}
  disk alarms: {promql: "max(rabbitmq_alarms_free_disk_space_watermark{$it})", floor: 1, bad_above: 0}
  unreachable peers: {promql: "max(rabbitmq_unreachable_cluster_peers_count{$it})", floor: 1, bad_above: 0}
---
# kbudde's exporter, which has the same names for queues.
when: rabbitmq_up
thing: {type: rabbitmq}
quantities:
  up: {promql: "min(rabbitmq_up{$it})"}
