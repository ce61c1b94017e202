# Recorded from process-exporter 0.7, with one program stopped.
targets:
  - labels: {job: process-exporter, instance: "app-1:9256"}
    series: |
      namedprocess_namegroup_cpu_seconds_total{groupname="fulfilment",mode="system"} 0.16
      namedprocess_namegroup_cpu_seconds_total{groupname="fulfilment",mode="user"} 0.73
      namedprocess_namegroup_cpu_seconds_total{groupname="nginx",mode="system"} 0.75 +0.0006667
      namedprocess_namegroup_cpu_seconds_total{groupname="nginx",mode="user"} 0.49 +0.0006667
      namedprocess_namegroup_memory_bytes{groupname="fulfilment",memtype="resident"} 0
      namedprocess_namegroup_memory_bytes{groupname="fulfilment",memtype="swapped"} 0
      namedprocess_namegroup_memory_bytes{groupname="fulfilment",memtype="virtual"} 0
      namedprocess_namegroup_memory_bytes{groupname="nginx",memtype="resident"} 15622144
      namedprocess_namegroup_memory_bytes{groupname="nginx",memtype="swapped"} 0
      namedprocess_namegroup_memory_bytes{groupname="nginx",memtype="virtual"} 23252992
      namedprocess_namegroup_num_procs{groupname="fulfilment"} 0
      namedprocess_namegroup_num_procs{groupname="nginx"} 2
      namedprocess_namegroup_num_threads{groupname="fulfilment"} 0
      namedprocess_namegroup_num_threads{groupname="nginx"} 2
      namedprocess_namegroup_oldest_start_time_seconds{groupname="fulfilment"} -62135596800
      namedprocess_namegroup_oldest_start_time_seconds{groupname="nginx"} now-952
      namedprocess_namegroup_open_filedesc{groupname="fulfilment"} 0
      namedprocess_namegroup_open_filedesc{groupname="nginx"} 28
      namedprocess_namegroup_worst_fd_ratio{groupname="fulfilment"} 0
      namedprocess_namegroup_worst_fd_ratio{groupname="nginx"} 0.0009
      namedprocess_namegroup_write_bytes_total{groupname="fulfilment"} 450560
      namedprocess_namegroup_write_bytes_total{groupname="nginx"} 778240 +1024
  # Groups that a job spells differently, and two that are two programs.
  - labels: {job: process-exporter, instance: "app-2:9256"}
    series: |
      namedprocess_namegroup_num_procs{groupname="map[:mailer]"} 3
      namedprocess_namegroup_num_procs{groupname="invoice"} 1
      namedprocess_namegroup_num_procs{groupname="invoice-worker"} 4
      namedprocess_namegroup_num_procs{groupname="PaymentService"} 5
  - labels: {job: mailer-worker, instance: "app-2:8001"}
  - labels: {job: invoice-worker, instance: "app-2:8002"}
  - labels: {job: payments, instance: "app-2:8003"}
things:
  nginx:
    {up: 1, processes: 2, cpu: 0.001333, memory: 15622144, swap: 0, threads: 2, file descriptors: 28, file limit use: 0.09,
     disk writes: 1024, started: 952, restarts: 0}
  fulfilment: {up: 0}
  mailer-worker: {processes: 3}
  invoice: {processes: 1}
  invoice-worker: {processes: 4}
  payments: {processes: 5}
trouble: {fulfilment: [up]}
