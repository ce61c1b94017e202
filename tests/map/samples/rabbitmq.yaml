# Recorded from RabbitMQ 4.2, for each queue and summed. No consumer has ever read its queues.
targets:
  - labels: {job: rabbitmq, instance: "mq-1:15692"}
    series: |
      rabbitmq_process_open_fds 38
      rabbitmq_process_resident_memory_bytes 134836224
      rabbitmq_process_max_fds 20000
      rabbitmq_resident_memory_limit_bytes 15164119449
      rabbitmq_queue_messages_ready{vhost="/",queue="orders"} 20
      rabbitmq_queue_messages_ready{vhost="/",queue="emails"} 0
      rabbitmq_queue_messages_unacked{vhost="/",queue="orders"} 0
      rabbitmq_queue_messages_unacked{vhost="/",queue="emails"} 0
      rabbitmq_queue_consumers{vhost="/",queue="orders"} 0
      rabbitmq_queue_consumers{vhost="/",queue="emails"} 0
      rabbitmq_connections 0
      rabbitmq_build_info{rabbitmq_version="4.2.5",prometheus_plugin_version="4.2.5",prometheus_client_version="6.1.1",erlang_version="27.3.4"} 1
      rabbitmq_identity_info{rabbitmq_node="rabbit@localhost",rabbitmq_cluster="rabbit@vm",rabbitmq_cluster_permanent_id="rabbitmq-cluster-id-uGs98vQHHWbSAln8ijFXeA",rabbitmq_endpoint="per-object"} 1
      rabbitmq_alarms_free_disk_space_watermark 0
      rabbitmq_unreachable_cluster_peers_count 0
  - labels: {job: summed, instance: "mq-2:15692"}
    series: |
      rabbitmq_process_open_fds 38
      rabbitmq_process_resident_memory_bytes 134836224
      rabbitmq_process_max_fds 20000
      rabbitmq_resident_memory_limit_bytes 15164119449
      rabbitmq_queue_messages_ready 20
      rabbitmq_queue_messages_unacked 0
      rabbitmq_queue_consumers 0
      rabbitmq_connections 0
      rabbitmq_build_info{rabbitmq_version="4.2.5",prometheus_plugin_version="4.2.5",prometheus_client_version="6.1.1",erlang_version="27.3.4"} 1
      rabbitmq_identity_info{rabbitmq_node="rabbit@localhost",rabbitmq_cluster="rabbit@vm",rabbitmq_cluster_permanent_id="rabbitmq-cluster-id-uGs98vQHHWbSAln8ijFXeA",rabbitmq_endpoint="aggregated"} 1
      rabbitmq_alarms_free_disk_space_watermark 0
      rabbitmq_unreachable_cluster_peers_count 0
  # From the documented names of kbudde's exporter.
  - labels: {job: broker, instance: "mq-3:9419"}
    series: |
      rabbitmq_up 1
      rabbitmq_queue_messages_ready{queue="jobs"} 500
      rabbitmq_queue_consumers{queue="jobs"} 2 then 0
things:
  summed: {queue depth: 20}
  broker: {up: 1, unconsumed backlog of jobs: 500}
  rabbitmq:
    {up: 1, version: 4.2.5, queue depth of orders: 20, queue depth of emails: 0, unacknowledged messages of orders: 0,
     consumers of orders: 0, unconsumed backlog of orders: 0, connections: 0, memory: [134836224, 15164119450],
     file descriptors: [38, 20000], disk alarms: 0, unreachable peers: 0}
trouble: {broker: [unconsumed backlog of jobs]}
