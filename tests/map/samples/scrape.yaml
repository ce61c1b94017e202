# Written from the client libraries' documented names.
targets:
  - labels: {job: api, instance: "app-3:80"}
    series: |
      process_cpu_seconds_total 0 +0.5
      process_resident_memory_bytes 50000000
      process_open_fds 1000
      process_max_fds 1024
      process_start_time_seconds now-7000
things:
  api: {up: 1, cpu: 0.5, memory: 50000000, file descriptors: [1000, 1024], started: 7000, restarts: 0}
trouble: {api: [file descriptors]}
