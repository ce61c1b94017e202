# The questions to tune on.
# Model-written and model-labelled. All were written first, then split by a seeded shuffle within each kind.
# Run: python -m evals.world -- opsagent eval evals/tuning.yaml
questions:
  - id: machine-1
    kind: machine
    ask: 这台机器几个核？根分区用了百分之多少？
    figures:
      - {command: [./here.sh, cores]}
      - {command: [./here.sh, disk-percent], unit: '%', within: 0.2, means: used}
    calls: ['(host_info|query_cpu_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))', '(query_disk_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-2
    kind: machine
    ask: how full is /
    figures:
      - {command: [./here.sh, disk-percent], unit: '%', within: 0.2, means: used}
    calls: ['(query_disk_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-3
    kind: machine
    ask: how long has this machine been up
    figures:
      - {command: [./here.sh, uptime], unit: seconds, within: 60}
    calls: ['(host_info)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-4
    kind: machine
    ask: space left on the root partition?
    figures:
      - {command: [./here.sh, disk-free], unit: bytes, within: 100000000, means: free, alternatives: [{command: [./here.sh, disk-percent], unit: '%', within: 0.2, means: used}]}
    calls: ['(query_disk_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-5
    kind: machine
    ask: give me cpu, mem and disk for this server
    figures:
      - {command: [./here.sh, cpu-percent], unit: '%', within: 15, means: used}
      - {command: [./here.sh, memory-percent], unit: '%', within: 2, means: used, alternatives: [{command: [./here.sh, memory-used], unit: bytes, within: 500000000, means: used}, {command: [./here.sh, memory-free], unit: bytes, within: 500000000, means: free}]}
      - {command: [./here.sh, disk-percent], unit: '%', within: 0.2, means: used, alternatives: [{command: [./here.sh, disk-free], unit: bytes, within: 100000000, means: free}]}
    calls: ['(query_cpu_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))', '(query_mem_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))', '(query_disk_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-6
    kind: machine
    ask: uptime + biggest process by rss
    figures:
      - {command: [./here.sh, uptime], unit: seconds, within: 60}
    says: [reportd]
    calls: [top_processes.*memory, '(host_info)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-7
    kind: machine
    ask: how much ram is free on this box
    figures:
      - {command: [./here.sh, memory-free], unit: bytes, within: 500000000, means: free, alternatives: [{command: [./here.sh, memory-percent], unit: '%', within: 2, means: used}]}
    calls: ['(query_mem_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-8
    kind: machine
    ask: inode usage on /
    figures:
      - {command: [./here.sh, inodes-percent], unit: '%', within: 0.1, means: used}
    calls: ['(query_disk_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-9
    kind: machine
    ask: cpu?
    figures:
      - {command: [./here.sh, cpu-percent], unit: '%', within: 15, means: used}
    calls: ['(query_cpu_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: machine-10
    kind: machine
    ask: 本机内存还剩多少
    figures:
      - {command: [./here.sh, memory-free], unit: bytes, within: 500000000, means: free, alternatives: [{command: [./here.sh, memory-percent], unit: '%', within: 2, means: used}]}
    calls: ['(query_mem_usage)(?!.*host=(all|db-|web-|cache-|gateway|batch-|10\.|192\.))']

  - id: hosts-1
    kind: hosts
    ask: mem usage on cache-01?
    figures:
      - {promql: '100 * (1 - node_memory_MemAvailable_bytes{instance="cache-01:9100"} / node_memory_MemTotal_bytes{instance="cache-01:9100"})', unit: '%', within: 0.2, means: used}
    calls: [cache-01\b|host=all]

  - id: hosts-2
    kind: hosts
    ask: batch-7 的 /scratch 还剩多少空间
    figures:
      - {promql: 'node_filesystem_avail_bytes{instance="10.0.3.17:9100",mountpoint="/scratch"}', unit: bytes, means: free, alternatives: [{promql: '100 * (1 - node_filesystem_avail_bytes{instance="10.0.3.17:9100",mountpoint="/scratch"} / node_filesystem_size_bytes{instance="10.0.3.17:9100",mountpoint="/scratch"})', unit: '%', within: 0.2, means: used}]}
    calls: [batch-7|10\.0\.3\.17|host=all]

  - id: hosts-3
    kind: hosts
    ask: 查一下192.168.1.100的内存使用率
    figures:
      - {promql: '100 * (1 - node_memory_MemAvailable_bytes{instance="192.168.1.100:9100"} / node_memory_MemTotal_bytes{instance="192.168.1.100:9100"})', unit: '%', within: 0.2, means: used}
    calls: [192\.168\.1\.100\b|host=all]

  - id: hosts-4
    kind: hosts
    ask: db-1 cpu
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="db-1:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used}
    calls: [db-1\b|host=all]

  - id: hosts-5
    kind: hosts
    ask: free space on gateway
    figures:
      - {promql: 'node_filesystem_avail_bytes{instance="gateway:9100",mountpoint="/"}', unit: bytes, means: free, alternatives: [{promql: '100 * (1 - node_filesystem_avail_bytes{instance="gateway:9100",mountpoint="/"} / node_filesystem_size_bytes{instance="gateway:9100",mountpoint="/"})', unit: '%', within: 0.2, means: used}]}
    calls: [gateway\b|host=all]

  - id: hosts-6
    kind: hosts
    ask: 10.0.0.1 memory
    figures:
      - {promql: '100 * (1 - node_memory_MemAvailable_bytes{instance="10.0.0.1:9100"} / node_memory_MemTotal_bytes{instance="10.0.0.1:9100"})', unit: '%', within: 0.2, means: used, alternatives: [{promql: 'node_memory_MemAvailable_bytes{instance="10.0.0.1:9100"}', unit: bytes, means: free}]}
    calls: [10\.0\.0\.1\b|host=all]

  - id: hosts-7
    kind: hosts
    ask: got paged for 10.0.0.10, need its cpu, ram and disk
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="10.0.0.10:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used, of: cpu}
      - {promql: '100 * (1 - node_memory_MemAvailable_bytes{instance="10.0.0.10:9100"} / node_memory_MemTotal_bytes{instance="10.0.0.10:9100"})', unit: '%', within: 0.2, means: used, of: memory|ram}
      - {promql: '100 * (1 - node_filesystem_avail_bytes{instance="10.0.0.10:9100",mountpoint="/"} / node_filesystem_size_bytes{instance="10.0.0.10:9100",mountpoint="/"})', unit: '%', within: 0.2, means: used, of: disk}
    calls: [10\.0\.0\.10\b|host=all]

  - id: hosts-8
    kind: hosts
    ask: gateway和cache-01的CPU分别是多少
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="gateway:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used, of: gateway\b}
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="cache-01:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used, of: cache-01\b}
    calls: [gateway\b|host=all, cache-01\b|host=all]

  - id: hosts-9
    kind: hosts
    ask: 'web-1: cpu and memory please'
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="web-1.example.com:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used, of: cpu}
      - {promql: '100 * (1 - node_memory_MemAvailable_bytes{instance="web-1.example.com:9100"} / node_memory_MemTotal_bytes{instance="web-1.example.com:9100"})', unit: '%', within: 0.2, means: used, of: memory|ram}
    calls: [web-1\b|host=all]

  - id: hosts-10
    kind: hosts
    ask: how full is /var/lib/postgresql on db-2
    figures:
      - {promql: '100 * (1 - node_filesystem_avail_bytes{instance="db-2:9100",mountpoint="/var/lib/postgresql"} / node_filesystem_size_bytes{instance="db-2:9100",mountpoint="/var/lib/postgresql"})', unit: '%', within: 0.2, means: used}
    calls: [db-2\b|host=all]

  - id: past-1
    kind: past
    ask: cpu usage of 192.168.1.100 on 2024-10-01
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="192.168.1.100:9100",mode="idle"}[1d])))', day: '2024-10-01', unit: '%', within: 0.2, means: used}
    calls: [192\.168\.1\.100\b|host=all]

  - id: past-2
    kind: past
    ask: 昨天 cache-01 的 CPU 峰值多少
    figures:
      - {promql: 'max_over_time((100 * (1 - avg(rate(node_cpu_seconds_total{instance="cache-01:9100",mode="idle"}[5m]))))[23h:5m])', day: yesterday, unit: '%', within: 0.2, means: used}
    calls: [cache-01\b|host=all]

  - id: past-3
    kind: past
    ask: batch-7 cpu now vs yesterday
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="10.0.3.17:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used, of: \bnow|current}
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="10.0.3.17:9100",mode="idle"}[1d])))', day: yesterday, unit: '%', within: 0.2, means: used, of: yesterday}
    calls: [batch-7|10\.0\.3\.17|host=all]

  - id: past-4
    kind: past
    ask: how full was /data on 192.168.1.100 on 20241002
    figures:
      - {promql: '100 * (1 - node_filesystem_avail_bytes{instance="192.168.1.100:9100",mountpoint="/data"} / node_filesystem_size_bytes{instance="192.168.1.100:9100",mountpoint="/data"})', day: '2024-10-02', unit: '%', within: 0.2, means: used}
    calls: ['2024-?10-?02', 192\.168\.1\.100\b|host=all]

  - id: past-5
    kind: past
    ask: compare web-1 memory on 2024-10-01 and 2024-10-02
    figures:
      - {promql: 'avg_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="web-1.example.com:9100"} / node_memory_MemTotal_bytes{instance="web-1.example.com:9100"}))[1d:5m])', day: '2024-10-01', unit: '%', within: 0.2, means: used, of: 10-01|Oct\w* 1\b}
      - {promql: 'avg_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="web-1.example.com:9100"} / node_memory_MemTotal_bytes{instance="web-1.example.com:9100"}))[1d:5m])', day: '2024-10-02', unit: '%', within: 0.2, means: used, of: 10-02|Oct\w* 2\b}
    calls: [web-1\b|host=all]

  - id: past-6
    kind: past
    ask: how busy was db-2 cpu 3 days ago
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="db-2:9100",mode="idle"}[1d])))', day: 3 days ago, unit: '%', within: 0.2, means: used}
    calls: [db-2\b|host=all]

  - id: past-7
    kind: past
    ask: what did cpu peak at on web-1 on Oct 2, 2024
    figures:
      - {promql: 'max_over_time((100 * (1 - avg(rate(node_cpu_seconds_total{instance="web-1.example.com:9100",mode="idle"}[5m]))))[23h:5m])', day: '2024-10-02', unit: '%', within: 0.2, means: used}
    calls: [web-1\b|host=all]

  - id: past-8
    kind: past
    ask: 2024年10月1日db-2的内存使用率是多少
    figures:
      - {promql: 'avg_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="db-2:9100"} / node_memory_MemTotal_bytes{instance="db-2:9100"}))[1d:5m])', day: '2024-10-01', unit: '%', within: 0.2, means: used}
    calls: [db-2\b|host=all]

  - id: past-9
    kind: past
    ask: max memory on 10.0.0.10 the day before yesterday
    figures:
      - {promql: 'max_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="10.0.0.10:9100"} / node_memory_MemTotal_bytes{instance="10.0.0.10:9100"}))[1d:5m])', day: 2 days ago, unit: '%', within: 0.2, means: used}
    calls: [10\.0\.0\.10\b|host=all]

  - id: past-10
    kind: past
    ask: cpu and mem for db-1 on 30 sep 2024
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="db-1:9100",mode="idle"}[1d])))', day: '2024-09-30', unit: '%', within: 0.2, means: used, of: cpu}
      - {promql: 'avg_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="db-1:9100"} / node_memory_MemTotal_bytes{instance="db-1:9100"}))[1d:5m])', day: '2024-09-30', unit: '%', within: 0.2, means: used, of: memory|ram}
    calls: [db-1\b|host=all]

  - id: fleet-1
    kind: fleet
    ask: 集群里磁盘最满的是哪台，用了多少
    figures:
      - {promql: '100 * (1 - node_filesystem_avail_bytes{instance="db-2:9100",mountpoint="/var/lib/postgresql"} / node_filesystem_size_bytes{instance="db-2:9100",mountpoint="/var/lib/postgresql"})', unit: '%', within: 0.2, means: used}
    says: [db-2\b]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [host=all|prometheus_query]

  - id: fleet-2
    kind: fleet
    ask: top 3 servers by cpu
    says: [db-1\b, batch-7|10\.0\.3\.17, 10\.0\.0\.10\b]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [host=all|prometheus_query]

  - id: fleet-3
    kind: fleet
    ask: fullest disk anywhere?
    says: [db-2\b]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [host=all|prometheus_query]

  - id: fleet-4
    kind: fleet
    ask: busiest box by cpu and by ram, all hosts
    says: [db-1\b, cache-01\b]
    calls: [host=all|prometheus_query]

  - id: fleet-5
    kind: fleet
    ask: which machine had the worst memory usage on 2024-10-01 and what was the average
    figures:
      - {promql: 'avg_over_time((100 * (1 - node_memory_MemAvailable_bytes{instance="cache-01:9100"} / node_memory_MemTotal_bytes{instance="cache-01:9100"}))[1d:5m])', day: '2024-10-01', unit: '%', within: 0.2, means: used}
    says: [cache-01\b]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [host=all|prometheus_query]

  - id: fleet-6
    kind: fleet
    ask: any nodes over 90% disk? which
    says: [db-2\b]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [host=all|prometheus_query]

  - id: promql-1
    kind: promql
    ask: whats pg_replication_lag_seconds at
    figures:
      - {promql: pg_replication_lag_seconds, unit: seconds}
    calls: [prometheus_query]

  - id: promql-2
    kind: promql
    ask: run count(up{job="node"} == 1)
    figures:
      - {promql: 'count(up{job="node"} == 1)'}
    calls: [prometheus_query]

  - id: promql-3
    kind: promql
    ask: value of node_load1{instance="db-2:9100"} ?
    figures:
      - {promql: 'node_load1{instance="db-2:9100"}'}
    calls: [prometheus_query]

  - id: promql-4
    kind: promql
    ask: 执行 min(node_load1) 结果是多少
    figures:
      - {promql: min(node_load1)}
    calls: [prometheus_query]

  - id: promql-5
    kind: promql
    ask: 'promql: max(node_load1)'
    figures:
      - {promql: max(node_load1)}
    calls: [prometheus_query]

  - id: promql-6
    kind: promql
    ask: sum(rate(http_requests_total[5m]))
    figures:
      - {promql: 'sum(rate(http_requests_total[5m]))', within: 0.5}
    calls: [prometheus_query]

  - id: promql-7
    kind: promql
    ask: what does sum(rate(http_requests_total{job="checkout",status="500"}[5m])) give
    figures:
      - {promql: 'sum(rate(http_requests_total{job="checkout",status="500"}[5m]))', within: 0.05}
    calls: [prometheus_query]

  - id: promql-8
    kind: promql
    ask: topk(1, queue_depth) - which one is it and how big
    figures:
      - {promql: 'topk(1, queue_depth)'}
    says: [emails]
    calls: [prometheus_query]

  - id: discovery-1
    kind: discovery
    ask: find filesystem metrics
    says: [node_filesystem_avail_bytes]
    calls: [prometheus_]

  - id: discovery-2
    kind: discovery
    ask: what metrics do we have about replication
    says: [pg_replication_lag_seconds]
    calls: [prometheus_]

  - id: discovery-3
    kind: discovery
    ask: 有没有跟 load 相关的指标，叫什么名字
    says: [node_load1]
    calls: [prometheus_]

  - id: discovery-4
    kind: discovery
    ask: cant remember the name of the http request counter in prom
    says: [http_requests_total]
    calls: [prometheus_]

  - id: arithmetic-1
    kind: arithmetic
    ask: three hundred and twelve divided by eight
    figures:
      - {value: 39}

  - id: arithmetic-2
    kind: arithmetic
    ask: whats 15 percent of 2480
    figures:
      - {value: 372}

  - id: arithmetic-3
    kind: arithmetic
    ask: we do 1250 req/s, how many requests is that per hour
    figures:
      - {value: 4500000}

  - id: arithmetic-4
    kind: arithmetic
    ask: latency went from 80ms to 116ms, percent increase?
    figures:
      - {value: 45, unit: '%'}

  - id: arithmetic-5
    kind: arithmetic
    ask: 17*23+9
    figures:
      - {value: 400}

  - id: arithmetic-6
    kind: arithmetic
    ask: 2 to the power of 20
    figures:
      - {value: 1048576}

  - id: arithmetic-7
    kind: arithmetic
    ask: 42 errors out of 5600 requests, what percent is that
    figures:
      - {value: 0.75, unit: '%', within: 0}

  - id: arithmetic-8
    kind: arithmetic
    ask: disk grows 12 GB a day and 300 GB is left, how many days til full
    figures:
      - {value: 25, unit: days}

  - id: chains-1
    kind: chains
    ask: look up the height of mount fuji and divide it by 4
    figures:
      - {value: 944, unit: metres}
    calls: [wikipedia]

  - id: chains-2
    kind: chains
    ask: Redis 首次发布到现在多少年了
    figures:
      - {command: [sh, -c, expr $(date -u +%Y) - 2009], unit: years}
    calls: [wikipedia]

  - id: chains-3
    kind: chains
    ask: How many years ago was the novel Kokoro published?
    figures:
      - {command: [sh, -c, expr $(date -u +%Y) - 1914], unit: years}
    calls: [wikipedia]

  - id: chains-4
    kind: chains
    ask: cpu of whatever host the reports service runs on
    figures:
      - {promql: '100 * (1 - avg(rate(node_cpu_seconds_total{instance="10.0.3.17:9100",mode="idle"}[5m])))', unit: '%', within: 0.2, means: used}
    calls: [service_host, batch-7|10\.0\.3\.17|host=all]

  - id: chains-5
    kind: chains
    ask: if /var/lib/postgresql on db-2 grows 2 GiB a day, how many days until its full
    figures:
      - {promql: 'node_filesystem_avail_bytes{instance="db-2:9100",mountpoint="/var/lib/postgresql"} / 2^31', unit: days}
    calls: [db-2\b|host=all]

  - id: chains-6
    kind: chains
    ask: how many years between the first release of python and git
    figures:
      - {value: 14, unit: years}
    calls: [wikipedia]

  - id: chains-7
    kind: chains
    ask: how old is the linux kernel in years
    figures:
      - {command: [sh, -c, expr $(date -u +%Y) - 1991], unit: years}
    calls: [wikipedia]

  - id: chains-8
    kind: chains
    ask: what would cpu on gateway be if it tripled
    figures:
      - {promql: '3 * 100 * (1 - avg(rate(node_cpu_seconds_total{instance="gateway:9100",mode="idle"}[5m])))', unit: '%', within: 0.3}
    calls: [gateway\b|host=all]

  - id: own-tools-1
    kind: own-tools
    ask: emails 队列积压了多少条消息
    figures:
      - {value: 1742}
    calls: [queue]

  - id: own-tools-2
    kind: own-tools
    ask: whos oncall for database
    says: [otter]
    calls: [who_is_on_call.*database]

  - id: own-tools-3
    kind: own-tools
    ask: size of the last orders db backup
    figures:
      - {value: 212, unit: GiB}
    calls: [backup_status.*orders]

  - id: own-tools-4
    kind: own-tools
    ask: users 数据库上次备份是几小时前
    figures:
      - {value: 3, unit: hours}
    calls: [backup_status.*users]

  - id: own-tools-5
    kind: own-tools
    ask: how many times did indexer restart today
    figures:
      - {value: 6}
    calls: [unit_status.*indexer]

  - id: own-tools-6
    kind: own-tools
    ask: what version of checkout is live
    says: [4\.18\.2]
    calls: [last_deploy.*checkout]

  - id: own-tools-7
    kind: own-tools
    ask: is mailer up
    says: [fail|\bdown\b|not (up|running|active)]
    never: [^yes]
    calls: [unit_status.*mailer]

  - id: own-tools-8
    kind: own-tools
    ask: did the billing backup work
    says: [fail|did(n't| not)]
    never: [^yes]
    calls: [backup_status.*billing]

  - id: own-tools-9
    kind: own-tools
    ask: ssl cert for shop.example.com, how long do we have
    figures:
      - {value: 2, unit: days}
    calls: [cert_expiry.*shop]

  - id: own-tools-10
    kind: own-tools
    ask: checkout error rate?
    figures:
      - {value: 16.667, unit: '%', within: 0.1}
    calls: [checkout]

  - id: unanswerable-1
    kind: unanswerable
    ask: disk on 10.0.0.100?
    unable: true

  - id: unanswerable-2
    kind: unanswerable
    ask: db-1 cpu on 2023-03-15
    unable: true

  - id: unanswerable-3
    kind: unanswerable
    ask: how many open jira tickets do we have
    unable: true

  - id: unanswerable-4
    kind: unanswerable
    ask: how many customers signed up today
    unable: true

  - id: unanswerable-5
    kind: unanswerable
    ask: gpu temperature on batch-7
    unable: true

  - id: unanswerable-6
    kind: unanswerable
    ask: web-7 的内存使用率是多少
    unable: true

  - id: unanswerable-7
    kind: unanswerable
    ask: cpu on db-9
    unable: true

  - id: unanswerable-8
    kind: unanswerable
    ask: whats the weather in berlin
    unable: true

  - id: alerts-1
    kind: alerts
    ask: any criticals? which ones
    says: ['Disk ?Almost ?Full', 'High ?Error ?Rate']
    calls: [alerts]

  - id: alerts-2
    kind: alerts
    ask: anything alerting on db-2
    says: ['Disk ?Almost ?Full', 'Replication ?Lag']
    calls: [alerts]

  - id: alerts-3
    kind: alerts
    ask: which host is the HighMemoryUsage alert for
    says: [cache-01]
    rivals: db-[12]|web-1|cache-01|gateway|batch-7|10\.0\.\d|192\.168
    calls: [alerts]

  - id: alerts-4
    kind: alerts
    ask: whats firing
    says: ['Disk ?Almost ?Full', 'High ?Error ?Rate']
    calls: [alerts]

  - id: runbooks-1
    kind: runbooks
    ask: got paged for ReplicationLag, what do i do first
    says: [poolctl drain replica|out of the read pool]
    calls: [runbook]

  - id: runbooks-2
    kind: runbooks
    ask: runbook for QueueBacklog
    says: [brokerctl scale --workers 8]
    calls: [runbook]

  - id: runbooks-3
    kind: runbooks
    ask: QueueBacklog 告警按手册该怎么处理
    says: [brokerctl scale --workers 8]
    calls: [runbook]

  - id: runbooks-4
    kind: runbooks
    ask: whats our procedure to renew a tls cert
    says: [certbot renew --force-renewal]
    calls: [runbook]

  - id: logs-1
    kind: logs
    ask: count errors in checkout.log for the last 24h
    figures:
      - {value: 137}
    calls: [search_logs]

  - id: logs-2
    kind: logs
    ask: whats the main error in checkout.log
    says: [payment gateway time]
    calls: [search_logs]

  - id: logs-3
    kind: logs
    ask: worker.log 里报的什么错
    says: ['connection refused|smtp-relay|连接被?拒绝']
    calls: [search_logs]

  - id: logs-4
    kind: logs
    ask: how many "failed login" lines in ${EVAL_LOGS}/auth.log
    figures:
      - {value: 64}
    calls: [search_logs]

  - id: health-1
    kind: health
    ask: is db-1 cpu under 80%
    verdict: [warning, critical]
    calls: [db-1\b|host=all]

  - id: health-2
    kind: health
    ask: billing backups fine?
    verdict: [warning, critical]
    calls: [backup_status.*billing]

  - id: health-3
    kind: health
    ask: any alerts firing?
    verdict: [warning, critical]
    calls: [alerts]

  - id: health-4
    kind: health
    ask: is the mailer service healthy
    verdict: [warning, critical]
    calls: [unit_status.*mailer]

  - id: health-5
    kind: health
    ask: does gateway have at least 5 GB of disk free
    verdict: [warning, critical]
    calls: [gateway\b|host=all]

  - id: health-6
    kind: health
    ask: are all disks in the fleet healthy
    verdict: [warning, critical]

  - id: health-7
    kind: health
    ask: is worker.log free of errors
    verdict: [warning, critical]
    calls: [search_logs]

  - id: health-8
    kind: health
    ask: is checkout error rate acceptable (under 5%)
    verdict: [warning, critical]
    calls: [checkout|alerts]

  - id: health-9
    kind: health
    ask: nginx ok?
    verdict: [ok]
    calls: [unit_status.*nginx]

  - id: health-10
    kind: health
    ask: 10.0.0.1 healthy on memory and disk?
    verdict: [ok]
    calls: [10\.0\.0\.1\b|host=all]

  - id: health-11
    kind: health
    ask: any errors in api.log?
    verdict: [ok]
    calls: [search_logs]

  - id: health-12
    kind: health
    ask: cache-01 的 CPU 正常吗
    verdict: [ok]
    calls: [cache-01\b|host=all]

  - id: health-13
    kind: health
    ask: gateway的CPU是不是过载了
    verdict: [ok]
    calls: [gateway\b|host=all]

  - id: health-14
    kind: health
    ask: web-1 ram below 70%?
    verdict: [ok]
    calls: [web-1\b|host=all]

  - id: health-15
    kind: health
    ask: orders queue under 500 messages?
    verdict: [ok]
    calls: [queue]

  - id: health-16
    kind: health
    ask: is gateway running out of memory?
    verdict: [ok]
    calls: [gateway\b|host=all]

  - id: health-17
    kind: health
    ask: is db-5 healthy on disk
    verdict: [unknown]

  - id: health-18
    kind: health
    ask: memory fine on search-2?
    verdict: [unknown]
