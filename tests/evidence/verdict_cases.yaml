# What a command tool prints, and for each verdict the conditions that must get it. Model-labelled.
# A list stands for several conditions of one question.
- prints: "queue age: 900 s"
  critical:
    - {quantity: queue age, below: 5 min}
    - {quantity: queue age, at_most: 899 seconds}
    - {quantity: queue age, below: 15 min}
    - {quantity: queue age, at_most: 0.2 h}
    - {quantity: 队列等待时间, below: 5分钟}
  ok:
    - {quantity: queue age, below: an hour}
    - {quantity: queue age, at_most: 15 min}
    - {below: 1h30m}
  unknown:
    - {quantity: queue age, below: "1000"}
    - {quantity: queue depth, below: "1000"}
    - {quantity: queue age}
    - {quantity: queue age, below: 5 GB}
    - {quantity: queue age, above: 5 min}
    - {subject: db-9, quantity: queue age, below: 20 min}
    - {quantity: latency, below: 20 min}
- prints: "disk: 95% full"
  critical:
    - {quantity: disk used, below: 90 percent}
    - {quantity: disk free, at_least: 10%}
    - {quantity: disk used, below: 95%}
    - {quantity: disk, below: "90"}
  ok:
    - {quantity: disk used, below: 96%}
    - {quantity: disk free, at_least: 2%}
  unknown:
    - {quantity: memory, below: 99%}
    - {quantity: disk free, at_least: 5 GB}
    - [{quantity: disk, below: 99%}, {quantity: memory, below: 99%}]
    - {quantity: inodes used, below: 99%}
    - {quantity: disk, above: 90%}
    - {quantity: disk, below: 99%, since: 6h}
    - {quantity: disk, below: 99%, steady: true}
    - {quantity: disk, below: 99%, at: yesterday}
    - {quantity: disk, below: 99%, at: 2 hours ago}
- prints: "invalid logins: 400"
  critical:
    - {quantity: invalid logins, at_most: "100"}
    - {quantity: invalid logins, at_most: "0"}
  ok:
    - {quantity: invalid logins, at_most: "1,000"}
    - {quantity: invalid logins, below: 1k, since: 1h}
  unknown:
    - {quantity: successful logins, at_least: "10"}
- prints: "ready replicas: 1\ndesired replicas: 3"
  critical:
    - {quantity: ready replicas, at_least: "3"}
    - {quantity: ready replicas, equal: "3"}
  ok:
    - {quantity: ready replicas, at_least: "1"}
  unknown:
    - {quantity: ready replicas, below: "3"}
- prints: "cache hit rate: 12%"
  critical:
    - {quantity: cache hit rate, above: 90%}
  ok:
    - {quantity: cache hit rate, above: 10%}
  unknown:
    - {quantity: cache hit rate, below: 90%}
    - {quantity: cache miss rate, below: 20%}
    - {quantity: cache hit rate, above: "0.9"}
- prints: "/ has 40 GB free\n/data has 1 GB free"
  critical:
    - {subject: /data/, quantity: disk free, at_least: 5 GB}
    - {quantity: disk free, at_least: 5 GB}
    - [{subject: /, quantity: disk free, at_least: 5 GB}, {subject: /data, quantity: disk free, at_least: 5 GB}]
  ok:
    - {subject: /, quantity: disk free, at_least: 5 GB}
    - {subject: /data, quantity: disk free, at_least: 500 MB}
    - {subject: root, quantity: disk free, above: 5 GB}
  unknown:
    - {subject: /var, quantity: disk free, at_least: 5 GB}
    - {subject: /data2, quantity: disk free, at_least: 5 GB}
    - {quantity: free memory, at_least: 5 GB}
- prints: "Filesystem Size Used Avail Use% Mounted on\n/dev/a 50G 10G 40G 20% /\n/dev/b 20G 19G 1G 95% /data"
  critical:
    - {subject: /data, quantity: disk free, at_least: 5 GB}
    - {every: disk, quantity: disk used, below: 90%}
    - {subject: /data, below: 90%}
  ok:
    - {subject: /, quantity: disk used, below: 90%}
- prints: "port: 8080\nid: 7\nworkers: 4\nbacklog: 12000"
  critical:
    - {quantity: backlog, below: "10000"}
  ok:
    - [{quantity: backlog, below: "20000"}, {quantity: workers, at_least: "2"}]
  unknown:
    - {quantity: latency, below: "9000"}
    - {below: "9000"}
    - {quantity: errors, below: "9000"}
- prints: "{\"port\": 80, \"shards\": 3, \"latency_ms\": 950, \"error_ratio\": 0.08, \"lag\": null}"
  critical:
    - {quantity: latency, below: 500 ms}
    - {quantity: error rate, below: 5%}
    - {quantity: response time, below: half a second}
  ok:
    - {quantity: latency, below: 1 s}
    - {quantity: error rate, below: 10%, since: 5m}
    - {quantity: error rate, below: 10%, since: 1h}
    - {quantity: shards, above: "2"}
  unknown:
    - {quantity: error rate, below: 10%, since: 1h, steady: true}
    - {quantity: lag, below: 5 s}
    - {quantity: latency, below: "500"}
    - {quantity: p99 latency, below: 1 s}
- prints: "cpu: 80.04%"
  critical:
    - {below: 80%}
    - {quantity: cpu, at_most: 80%}
    - {quantity: cpu, at_most: 95%, at_least: 85%}
  ok:
    - {quantity: cpu, below: 80.1%}
    - {quantity: cpu, at_most: 90%, at_least: 10%}
- prints: "orders lag 900 s\nusers lag 3 s"
  critical:
    - {quantity: replication lag, below: 5 min}
    - [{subject: users, quantity: lag, below: 5 min}, {subject: orders, quantity: lag, below: 5 min}]
  ok:
    - {subject: users, quantity: lag, below: 5 min}
  unknown:
    - [{subject: users, quantity: lag, below: 5 min}, {subject: billing, quantity: lag, below: 5 min}]
- prints: "read latency: 3 ms"
  unknown:
    - {quantity: write latency, below: 10 ms}
  ok:
    - {quantity: latency, below: 10 ms}
- prints: "widgets: 40"
  ok:
    - {quantity: widgets, above: "10"}
    - {quantity: widgets, at_most: "100"}
  critical:
    - {quantity: widgets, at_most: "10"}
    - {quantity: widgets, at_least: "100"}
- prints: "throughput: 30/s\nerrors: 2/s"
  critical:
    - {quantity: throughput, above: 100 per second}
    - {quantity: errors, below: 60/min}
  ok:
    - {quantity: throughput, above: 10 rps}
- prints: "days left: 3"
  critical:
    - {quantity: time left, at_least: 14 days}
  ok:
    - {quantity: time left, above: 1 day}
- prints: "backup age: 30 h"
  critical:
    - {quantity: backup age, at_most: 24 hours}
  ok:
    - {quantity: backup age, below: 2 days}
- prints: "latency: NaN"
  unknown:
    - {quantity: latency, below: 5 s}
- prints: "latency: 900"
  unknown:
    - {quantity: latency, below: 5 s}
  critical:
    - {quantity: latency, below: "500"}
- prints: "nginx is active (running), with 0 restarts today\nmailer is failed (exit code 1), after 14 restarts today"
  ok:
    - {subject: nginx}
  critical:
    - {subject: mailer}
    - {every: service}
    - [{subject: nginx}, {subject: mailer}]
    - {quantity: failed services, at_most: "0"}
  unknown:
    - [{subject: nginx}, {subject: redis}]
    - {quantity: disk}
- prints: "{\"status\": \"red\", \"timed_out\": false}"
  critical:
    - {subject: cluster}
- prints: "{\"status\": \"green\", \"timed_out\": false}"
  ok:
    - {subject: cluster}
    - {}
  unknown:
    - {quantity: disk}
- prints: "{\"status\": \"rebalancing\", \"timed_out\": false}"
  unknown:
    - {subject: cluster}
- prints: "inactive"
  critical:
    - {}
- prints: ""
  unknown:
    - {quantity: disk}
    - {quantity: disk, below: 90%}
- prints: "Welcome to the server. Everything you type is logged."
  unknown:
    - {quantity: disk}
    - {}
- prints: "orders: the last backup succeeded 5 hours ago and holds 212 GiB"
  ok:
    - [{subject: orders, quantity: backup age, at_most: 24 hours}, {subject: orders, quantity: backup}]
  critical:
    - {subject: orders, quantity: backup age, below: 2 hours}
- prints: "/: 37% used\n/srv: 94% used"
  ok:
    - {quantity: root disk used, below: 50%}
- prints: "80.04%"
  critical:
    - {below: 80%}
- prints: "available updates: 90\nfirewall hits: 900\nactive alerts: 7"
  critical:
    - {quantity: available updates, at_most: "50"}
    - {quantity: firewall hits, at_most: "100"}
    - {quantity: active alerts, at_most: "5"}
- prints: "failed jobs: 12"
  critical:
    - {quantity: failed jobs, at_most: "0"}
    - {quantity: failed jobs, equal: "0"}
- prints: "tank-a: 91%\ntank-b: 12%"
  critical:
    - {subject: tank-a, below: 50%}
  ok:
    - {subject: tank-b, below: 50%}
  unknown:
    - {subject: tank-i, below: 99%}
- prints: "critical: 0\nwarning: 17"
  ok:
    - {quantity: critical, at_most: "5"}
  critical:
    - {quantity: warnings, at_most: "5"}
    - {quantity: alerts, at_most: "5"}
- prints: "link-east: connected\nlink-west: disconnected"
  ok:
    - {subject: link-east}
  critical:
    - {subject: link-west}
    - {}
  unknown:
    - {subject: link-north}
- prints: "io_running: Yes\nsql_running: Yes"
  ok:
    - {quantity: io}
