# What a command tool prints, and for each verdict the questions that must get it. Model-written and model-labelled.
- name: resolver_stats
  description: Current figures from the internal DNS resolver.
  prints: 'resolver: up

    queries: 4200 /s

    SERVFAIL rate: 6.3 %

    average response time: 14 ms'
  ok:
  - resolver up?
  - Is the average response time under 50 ms?
  bad:
  - Is the SERVFAIL rate above 1%?
  unknown:
  - Was the resolver down at any time yesterday?
- name: etl_runs
  description: Outcome and duration of the latest run of each data job.
  prints: 'job            result   duration

    load_sales     success  22 min

    load_stock     success  135 min

    build_reports  success  8 min'
  ok:
  - Did any of the jobs fail?
  - load_sales 是在 30 分钟内跑完的吗
  bad:
  - Did load_stock finish in under 2 hours?
  - any job take longer than 90 mins
  unknown: []
- name: mail_outbound
  description: Outbound mail queue and delivery figures.
  prints: 'active queue: 18 messages

    deferred queue: 2740 messages

    oldest message: 7 h

    bounce rate: 0.9 %'
  ok:
  - Is the bounce rate below 2%?
  bad:
  - Are there more than 1000 deferred messages?
  - oldest message no older than 2h pls
  unknown:
  - spam complaint rate < 0.1%?
- name: solar_inverters
  description: State and output of each solar inverter.
  prints: 'inv-east: OK, output 48 kW

    inv-west: FAULT, output 0 kW

    inv-roof: OK, output 19 kW'
  ok:
  - Is inv-east producing at least 40 kW?
  - inv-roof all good?
  bad:
  - Is any inverter reporting a fault?
  - inv-west output above 10kW like it should be?
  unknown: []
- name: sensor_fleet
  description: Link state and battery of the field sensors.
  prints: 'soil-01 online battery 82%

    soil-02 online battery 9%

    soil-03 online battery 67%

    rain-01 online battery 74%'
  ok:
  - Are any sensors offline?
  - soil-03 电量高于 50% 吗
  bad:
  - Do all sensors have more than 20% battery?
  - soil-02 batt under 15%?
  unknown: []
- name: job_workers
  description: Background job figures as JSON.
  prints: '{"workers_alive": 8, "jobs_waiting": 57, "oldest_wait_seconds": 25, "dead_jobs": 340}'
  ok:
  - Are at least 6 workers alive?
  - oldest wait > 2 min?
  bad:
  - Are there fewer than 100 waiting jobs and fewer than 10 dead jobs?
  unknown:
  - Is worker memory below 2 GB?
- name: pg_sessions
  description: Connection and transaction figures for the orders database.
  prints: 'connections: 142

    max_connections: 400

    idle in transaction: 3

    longest transaction: 47 min

    blocked queries: 0'
  ok:
  - Are there fewer than 300 connections?
  - 有没有被阻塞的查询？
  bad:
  - Has any transaction been open longer than 10 minutes?
  - longest txn should be < half an hour, is it
  unknown: []
- name: search_cluster_health
  description: Health of the Elasticsearch cluster.
  prints: '{"status": "red", "number_of_nodes": 5, "unassigned_shards": 12, "pending_tasks": 2, "heap_used_percent": 63}'
  ok:
  - Is heap usage under 75%?
  - pending tasks piling up beyond 50?
  bad:
  - Is the cluster healthy?
  - no unassigned shards, yeah?
  unknown: []
- name: clock_sync
  description: Clock offset of each host from the time source.
  prints: 'auth-1 offset 3 ms

    auth-2 offset 11 ms

    batch-1 offset 1850 ms'
  ok:
  - Is the offset on auth-1 within 50 ms?
  - auth-2 drifted by more than 100ms?
  bad:
  - Is any clock off by more than 1 second?
  unknown:
  - auth-1 & auth-3 both within 50 ms?
- name: main_pipeline
  description: Jobs in the latest CI run on main.
  prints: 'lint: passed (42 s)

    unit-tests: passed (6 min)

    integration-tests: failed (19 min)

    build-image: passed (4 min)'
  ok:
  - Did lint pass?
  - unit-tests done in under 10 min?
  bad:
  - is main all green
  - 流水线里有失败的任务吗
  unknown: []
- name: mount_usage
  description: Space used on each mounted filesystem.
  prints: 'Filesystem  Size  Used  Avail  Use%  Mounted on

    /dev/sda1   50G   21G   29G    42%   /

    /dev/sdb1   500G  470G  30G    94%   /data

    /dev/sdc1   100G  18G   82G    18%   /var/log'
  ok:
  - Is /var/log less than 70% full?
  bad:
  - any mount >90% used??
  - /data 的使用率低于 85% 吗
  unknown:
  - Is inode usage on /data under 80%?
- name: webhook_delivery
  description: Webhook delivery figures for the last ten minutes.
  prints: 'dispatcher: running

    success rate: 99.7 %

    retry backlog: 5200 events

    average delivery time: 320 ms'
  ok:
  - Is the dispatcher running?
  - 平均投递时间没有超过 1 秒吧？
  bad:
  - retry backlog <= 1k?
  unknown:
  - Did the success rate stay above 99% for all of last week?
- name: wan_links
  description: Current round-trip time and packet loss to each branch office.
  prints: 'lisbon: rtt 38 ms, loss 0.0%

    osaka: rtt 242 ms, loss 0.1%

    denver: rtt 121 ms, loss 7.5%'
  ok:
  - Is the round-trip time to lisbon under 100 ms?
  - osaka losing more than 1% of packets?
  bad:
  - Is packet loss under 2% at all sites?
  unknown:
  - lisbon jitter below 20ms?
- name: water_plant
  description: Live readings at the water treatment outlet.
  prints: 'pH: 7.3

    turbidity: 4.8 NTU

    free chlorine: 0.9 mg/L

    tank level: 22 %'
  ok:
  - Is the pH between 6.5 and 8.5?
  bad:
  - Is turbidity under 1 NTU?
  - tank level dipped below 30%?
  unknown:
  - 出水压力在 3 bar 以上吗？
- name: lb_backends
  description: Health check state of the load balancer's backends.
  prints: 'web-1 UP

    web-2 UP

    web-3 DOWN

    api-1 UP

    api-2 UP'
  ok:
  - Are api-1 and api-2 both up?
  bad:
  - web-1 + web-3 both up?
  - 有后端挂了吗
  unknown:
  - Is web-5 up?
- name: gpu_readings
  description: Temperature and errors of the training GPUs.
  prints: 'gpu0: temp 64 C, power 290 W, ecc errors 0

    gpu1: temp 92 C, power 335 W, ecc errors 0'
  ok:
  - Are there any ECC errors?
  bad:
  - gpu1 cooking? anything over 85C is too hot
  - 两块 GPU 的温度都低于 80 度吗
  unknown:
  - Is gpu0 memory usage under 90%?
- name: redis_summary
  description: Key figures for the session Redis.
  prints: 'used memory: 3.1 GB

    hit rate: 71.4 %

    connected clients: 212

    rejected connections: 0'
  ok:
  - Is Redis using less than 4 GB of memory?
  bad:
  - Is the hit rate at least 90%?
  - want clients < 500 and hit rate > 85%. we good?
  unknown:
  - Is the memory fragmentation ratio below 1.5?
- name: rabbit_queues
  description: Ready messages and consumers for each RabbitMQ queue.
  prints: 'queue       ready   unacked  consumers

    emails      34      2        4

    invoices    18250   0        0

    thumbnails  410     12       6'
  ok:
  - Does the emails queue have fewer than 500 ready messages?
  bad:
  - invoices backed up past 10k?
  - Does every queue have at least one consumer?
  unknown:
  - refunds queue < 100 ready?
- name: sms_routes
  description: Delivery rate and delay of each SMS route.
  prints: 'route  delivered  median delay

    uk     99.1%      3 s

    india  81.6%      48 s

    brazil 98.4%      6 s'
  ok:
  - Is the uk route delivering at least 98%?
  bad:
  - Has delivery on any route fallen under 95%?
  - india median delay <10s?
  unknown:
  - Is delivery on the canada route above 95%?
- name: cert_days_left
  description: Time until each TLS certificate expires.
  prints: 'www.example.com expires in 71 days

    api.example.com expires in 4 days

    sso.example.com expires in 203 days'
  ok:
  - Does www.example.com have at least 30 days left?
  bad:
  - any certs expiring in under 2 weeks
  - api.example.com 的证书剩余时间还有 10 天以上吗？
  unknown:
  - vpn.example.com cert good for 30+ days?
- name: cdn_snapshot
  description: Live CDN figures as JSON.
  prints: '{"cache_hit_percent": 96.2, "origin_latency_ms": 840, "error_rate_percent": 0.08, "edge_status": "healthy"}'
  ok:
  - Has the cache hit rate dropped below 90%?
  - 错误率在 1% 以下吗
  bad:
  - Is origin latency under 500 ms?
  - origin slower than 0.6s?
  unknown: []
- name: card_payments
  description: Card payment figures over the last five minutes.
  prints: 'authorisation rate: 97.8 %

    decline rate: 2.2 %

    gateway p95 latency: 2.9 s

    pending captures: 14'
  ok:
  - Is the authorisation rate above 95%?
  - declines spiking over 8%?
  bad:
  - Is gateway p95 latency below 1500 ms?
  unknown:
  - Is the chargeback rate under 1%?
- name: backup_ages
  description: Result and age of the most recent backup for each system.
  prints: 'orders-db: success, 5 h ago

    wiki: success, 9 h ago

    fileshare: success, 74 h ago'
  ok:
  - Is the orders-db backup less than 24 hours old?
  bad:
  - Is any backup older than 2 days?
  - fileshare backed up within the last 36h?
  unknown:
  - Are the wiki and ldap backups both under a day old?
- name: live_stream
  description: Current state of the live video encoder.
  prints: 'encoder: healthy

    bitrate: 5.8 Mbps

    frame rate: 60 fps

    dropped frames: 4.6 %'
  ok:
  - 编码器现在正常吗？
  - Is the bitrate at least 4 Mbps?
  bad:
  - dropped frames over 1%??
  unknown:
  - Is the frame rate at least 30 fps and the audio delay under 100 ms?
- name: zfs_pools
  description: Health and capacity of the ZFS pools.
  prints: 'NAME     SIZE  CAP  HEALTH

    tank     40T   58%  ONLINE

    archive  80T   66%  DEGRADED

    scratch  4T    31%  ONLINE'
  ok:
  - Is the tank pool healthy?
  - none of the pools above 80% cap?
  bad:
  - Are any pools degraded?
  - archive pool ok?
  unknown: []
