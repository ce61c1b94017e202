# prometheus-community's elasticsearch_exporter, which also reads OpenSearch.
when: [elasticsearch_cluster_health_status, elasticsearch_clusterinfo_up, elasticsearch_cluster_health_up]
thing: {type: elasticsearch, aliases: [elastic, es, opensearch], port: 9200}
owns: [elasticsearch_]
counters: ['elasticsearch_(thread_pool_(rejected|completed)_count|breakers_tripped)']
parts: {node: name}
quantities:
  up:
    # Newer exporters have no gauge for it but one that is refreshed every five minutes.
    promql: >-
      group(elasticsearch_cluster_health_status{$it}) or min(elasticsearch_cluster_health_up{$it})
      or 0 * min(elasticsearch_clusterinfo_up{$it})
  version: {promql: "group(elasticsearch_clusterinfo_version_info{$it})", label: version}
  # Yellow is the lasting state of a single node, so only red is trouble in itself.
  red status:
    promql: max(elasticsearch_cluster_health_status{$it,color="red"})
    whole: true
    floor: 1
    bad_above: 0
  unassigned shards: {promql: "max(elasticsearch_cluster_health_unassigned_shards{$it})", whole: true, floor: 1}
  nodes: {promql: "min(elasticsearch_cluster_health_number_of_nodes{$it})", whole: true, worse: lower, floor: 1}
  pending tasks: {promql: "max(elasticsearch_cluster_health_number_of_pending_tasks{$it})", whole: true, floor: 10}
  heap:
    promql: max(min_over_time(elasticsearch_jvm_memory_used_bytes{$it,area="heap"}[2m]))
    limit: max(elasticsearch_jvm_memory_max_bytes{$it,area="heap"})
    per: node
    floor: 200e6
  gc time: {promql: "sum(rate(elasticsearch_jvm_gc_collection_seconds_sum{$it}[$window]))", unit: ratio, per: node}
  disk:
    # At 90% it moves shards away, and at 95% it refuses writes.
    promql: max(1 - elasticsearch_filesystem_data_available_bytes{$it} / elasticsearch_filesystem_data_size_bytes{$it})
    unit: ratio
    per: node
    floor: 5
    bad_above: 90
  rejected tasks:
    promql: round(sum(increase(elasticsearch_thread_pool_rejected_count{$it}[$window])))
    per: node
    floor: 1
    bad_above: 0
  tripped breakers:
    promql: round(sum(increase(elasticsearch_breakers_tripped{$it}[$window])))
    per: node
    floor: 1
    bad_above: 0
  search time:
    promql: >-
      sum(rate(elasticsearch_indices_search_query_time_seconds{$it}[$window]))
      / sum(rate(elasticsearch_indices_search_query_total{$it}[$window]))
    unit: seconds
    whole: true
    floor: 0.01
    words: [latency, search latency]
