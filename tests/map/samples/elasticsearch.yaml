# Written from its documented names. One node is always yellow.
targets:
  - labels: {job: elasticsearch, instance: "es-1:9114"}
    series: |
      elasticsearch_clusterinfo_up{url="http://es-1:9200"} 1
      elasticsearch_clusterinfo_version_info{cluster="logs",version="8.15.1"} 1
      elasticsearch_cluster_health_status{cluster="logs",color="green"} 0
      elasticsearch_cluster_health_status{cluster="logs",color="yellow"} 1
      elasticsearch_cluster_health_status{cluster="logs",color="red"} 0
      elasticsearch_cluster_health_unassigned_shards{cluster="logs"} 3
      elasticsearch_cluster_health_number_of_nodes{cluster="logs"} 1
      elasticsearch_cluster_health_number_of_pending_tasks{cluster="logs"} 0
      elasticsearch_jvm_memory_used_bytes{cluster="logs",name="es01",area="heap"} 600
      elasticsearch_jvm_memory_used_bytes{cluster="logs",name="es01",area="non-heap"} 900
      elasticsearch_jvm_memory_max_bytes{cluster="logs",name="es01",area="heap"} 1000
      elasticsearch_jvm_gc_collection_seconds_sum{cluster="logs",name="es01",gc="young"} 0 +0.02
      elasticsearch_filesystem_data_available_bytes{cluster="logs",name="es01"} 40
      elasticsearch_filesystem_data_size_bytes{cluster="logs",name="es01"} 1000
      elasticsearch_thread_pool_rejected_count{cluster="logs",name="es01",type="write"} 12
      elasticsearch_breakers_tripped{cluster="logs",name="es01",breaker="parent"} 1
      elasticsearch_indices_search_query_time_seconds{cluster="logs",name="es01"} 0 +1
      elasticsearch_indices_search_query_total{cluster="logs",name="es01"} 0 +50
  # It has just stopped answering.
  - labels: {job: old-search, instance: "es-2:9114"}
    series: |
      elasticsearch_clusterinfo_up{url="http://es-2:9200"} 1
things:
  old-search: {up: 0}
  elasticsearch:
    {up: 1, version: 8.15.1, red status: 0, unassigned shards: 3, nodes: 1, pending tasks: 0, heap of es01: [600, 1000],
     gc time of es01: 2, disk of es01: 96, rejected tasks of es01: 0, tripped breakers of es01: 0, search time: 0.02}
trouble: {elasticsearch: [disk of es01], old-search: [up]}
