# Written from its documented names.
targets:
  # Micrometer.
  - labels: {job: orders, instance: "app-8:8080"}
    series: |
      jvm_memory_used_bytes{area="heap",id="G1 Eden Space"} 50
      jvm_memory_used_bytes{area="heap",id="G1 Old Gen"} 900
      jvm_memory_used_bytes{area="nonheap",id="Metaspace"} 300
      jvm_memory_max_bytes{area="heap",id="G1 Eden Space"} -1
      jvm_memory_max_bytes{area="heap",id="G1 Old Gen"} 1000
      jvm_threads_live_threads 80
      process_cpu_usage 0.5
      system_cpu_count 4
      process_files_open_files 100
      process_files_max_files 4096
      logback_events_total{level="error"} 0 +2
      logback_events_total{level="info"} 0 +50
      jvm_gc_pause_seconds_count{action="end of major GC"} 0 +0.5
      jvm_gc_pause_seconds_sum{action="end of major GC"} 0 +0.4
  # The Java client.
  - labels: {job: indexer, instance: "app-9:9404"}
    series: |
      jvm_memory_bytes_used{area="heap"} 300 then 990
      jvm_memory_bytes_max{area="heap"} 2000
      jvm_threads_current 30
      jvm_threads_deadlocked 2
      jvm_gc_collection_seconds_count{gc="ZGC Cycles"} 0 +1
      jvm_gc_collection_seconds_sum{gc="ZGC Cycles"} 0 +0.6
      jvm_gc_collection_seconds_count{gc="ZGC Pauses"} 0 +1
      jvm_gc_collection_seconds_sum{gc="ZGC Pauses"} 0 +0.01
things:
  orders: {heap: [950, 1000], gc time: 40, threads: 80, cpu: 2, file descriptors: [100, 4096], logged errors: 2}
  indexer: {heap: [990, 2000], gc time: 1, threads: 30, deadlocked threads: 2}
trouble: {orders: [heap, gc time], indexer: [deadlocked threads]}
