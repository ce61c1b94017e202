# The JVM, as Micrometer, the Java client (jmx_exporter too) and OpenTelemetry export it.
when: [jvm_memory_used_bytes, jvm_memory_bytes_used]
thing: {scraped: true}
priority: -3
owns: [jvm_, system_cpu_, system_load_, logback_, log4j2_]
quantities:
  heap:
    # The least of two minutes, since a heap is meant to fill between collections.
    promql: >-
      min_over_time(sum(jvm_memory_used_bytes{$it,area="heap"} or jvm_memory_bytes_used{$it,area="heap"}
      or jvm_memory_used_bytes{$it,jvm_memory_type="heap"})[2m:15s])
    limit: >-
      sum((jvm_memory_max_bytes{$it,area="heap"} or jvm_memory_bytes_max{$it,area="heap"}
      or jvm_memory_limit_bytes{$it,jvm_memory_type="heap"}) > 0)
    floor: 50e6
  gc time:
    # Collectors that run beside the program do not stop it.
    promql: >-
      sum(rate(jvm_gc_pause_seconds_sum{$it}[$window]))
      or sum(rate(jvm_gc_collection_seconds_sum{$it,gc!~".*(Concurrent|Cycles).*"}[$window]))
      or sum(rate(jvm_gc_duration_seconds_sum{$it,jvm_gc_name!~".*(Concurrent|Cycles).*"}[$window]))
    unit: ratio
  threads: {promql: "sum(jvm_threads_live_threads{$it} or jvm_threads_current{$it} or jvm_thread_count{$it})"}
  deadlocked threads: {promql: "max(jvm_threads_deadlocked{$it})", floor: 1, bad_above: 0}
  cpu:
    promql: max(process_cpu_usage{$it} * system_cpu_count{$it}) or sum(rate(jvm_cpu_time_seconds_total{$it}[$window]))
    unit: cores
    floor: 0.1
  file descriptors: {promql: "max(process_files_open_files{$it})", limit: "max(process_files_max_files{$it})"}
  logged errors:
    promql: sum(rate(logback_events_total{$it,level="error"}[$window]) or rate(log4j2_events_total{$it,level="error"}[$window]))
    unit: per_second
    floor: 0.1
