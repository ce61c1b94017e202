# What a command tool prints, and for each verdict the questions that must get it. Model-written and model-labelled.
- name: cluster_nodes
  description: Status and load of the Kubernetes nodes.
  prints: 'NAME      STATUS  CPU%  MEMORY%

    worker-a  Ready   44%   61%

    worker-b  Ready   52%   93%

    worker-c  Ready   29%   48%'
  ok:
  - Are all nodes Ready?
  - any node w/ cpu over 80%
  bad:
  - Is memory on worker-b below 85%?
  unknown:
  - worker-f 的状态正常吗
- name: image_scan
  description: Vulnerability counts from the latest container image scan.
  prints: 'critical: 2

    high: 4

    medium: 17

    low: 52'
  ok:
  - Are there fewer than 10 high findings?
  - mediums not exceeding 25?
  bad:
  - Are there any critical vulnerabilities?
  - critical 级别的漏洞数量是 0 吗
  unknown: []
- name: route_latency
  description: Current latency for each API route.
  prints: 'route      p50     p99

    /login     45 ms   210 ms

    /search    180 ms  3400 ms

    /profile   30 ms   150 ms'
  ok:
  - Is p99 for /login under 300 ms?
  bad:
  - /search p99 > 2s?
  - Is p99 below one second on every route?
  unknown:
  - /upload 的 p99 低于 500 毫秒吗
- name: kafka_group_lag
  description: Lag of each Kafka consumer group.
  prints: 'billing-sync lag 220 messages

    search-indexer lag 1,480 messages

    clickstream-etl lag 96,300 messages'
  ok:
  - Is billing-sync lag under 1000 messages?
  - search-indexer hasn't fallen more than 5k behind has it
  bad:
  - Sorry to bother you, but could you confirm that all consumer groups are lagging by less than 50,000 messages?
  - clickstream-etl lag > 20000?
  unknown: []
- name: jvm_metrics
  description: Current JVM figures for the pricing service.
  prints: 'heap used: 2.2 GB

    longest GC pause: 1.8 s

    threads: 310

    deadlocked threads: 0'
  ok:
  - any deadlocks
  - Is heap use over 3 GB?
  bad:
  - Is the longest GC pause shorter than 500 ms?
  unknown:
  - metaspace under 256MB?
- name: ups_readout
  description: State of the server room UPS.
  prints: 'status: ONLINE

    battery charge: 100 %

    load: 88 %

    runtime left: 6 min

    self-test: passed'
  ok:
  - Did the UPS pass its self-test?
  - charge >= 95%?
  bad:
  - Do we have at least 15 minutes of runtime?
  - ups overloaded? limit is 75%
  unknown: []
- name: vpn_tunnels
  description: State of the site-to-site VPN tunnels.
  prints: 'hq-to-cloud: connected

    hq-to-warehouse: disconnected

    hq-to-lab: connected'
  ok:
  - Is the hq-to-cloud tunnel connected?
  - hq-to-lab didn't drop, it's connected right now?
  bad:
  - When you have a moment, could you please tell me whether all of the tunnels are connected?
  - hq-to-warehouse 隧道断了吗
  unknown: []
- name: warehouse_robots
  description: State and charge of the warehouse robots.
  prints: '[{"robot": "agv-1", "state": "ok", "charge_percent": 78}, {"robot": "agv-2", "state": "error", "charge_percent":
    55}, {"robot": "agv-3", "state": "ok", "charge_percent": 12}]'
  ok:
  - Is agv-1 charged above 50%?
  bad:
  - any bots in error state
  - I'd be grateful if you could check that agv-3 has no less than 25% charge.
  unknown:
  - Is agv-9 healthy?
- name: cold_rooms
  description: Current temperature in each cold store.
  prints: 'freezer-a: -21.5 °C

    freezer-b: -9.0 °C

    chiller-1: 3.4 °C'
  ok:
  - Is chiller-1 between 2 and 8 °C?
  bad:
  - Is freezer-b at or below -18 °C?
  - freezer-b 温度高于 -15°C 了吗？
  unknown:
  - Did freezer-a stay below -18 °C all weekend?
- name: service_states
  description: State of the main systemd units.
  prints: 'nginx.service     active (running)

    postfix.service   failed (Result: exit-code)

    sshd.service      active (running)

    chronyd.service   active (running)'
  ok:
  - Is nginx running?
  bad:
  - Have any services failed?
  - postfix alive?
  unknown:
  - are nginx and haproxy both up
- name: press_line
  description: Live readings from the stamping press.
  prints: 'state: RUNNING

    oil temperature: 58 °C

    vibration: 11.2 mm/s

    scrap rate: 1.1 %'
  ok:
  - Is the press running?
  - oil hotter than 70C?
  bad:
  - Would you kindly check that the scrap rate is under 3% and that vibration is under 7 mm/s?
  unknown:
  - Is the coolant temperature below 40 °C?
- name: mysql_replica_status
  description: Replication threads and delay on the MySQL replica.
  prints: 'Replica_IO_Running: Yes

    Replica_SQL_Running: Yes

    Seconds_Behind_Source: 415

    Last_Errno: 0'
  ok:
  - Is the replica IO thread running?
  - more than 15 min behind source?
  bad:
  - Is the replica less than 60 seconds behind?
  - 从库延迟超过 5 分钟了吗
  unknown: []
- name: cloud_quotas
  description: Share of each cloud quota in use.
  prints: 'vCPUs: 61% used

    elastic IPs: 96% used

    block storage: 43% used

    load balancers: 30% used'
  ok:
  - Is the vCPUs quota less than 80% used?
  bad:
  - 有没有哪项配额用量超过 90%？
  - block storage and elastic IPs both < 85% used?
  unknown:
  - Is the NAT gateway quota under 80% used?
- name: host_vitals
  description: Current CPU, memory and swap use of the app host.
  prints: 'cpu: 37 %

    memory: 91 %

    swap used: 120 MB

    iowait: 2 %'
  ok:
  - Is CPU usage above 85%?
  - swap not past 1 GB, right
  bad:
  - Are CPU and memory both under 80%?
  unknown:
  - Did CPU go over 90% at any point last night?
- name: shop_pods
  description: Pods in the shop namespace.
  prints: 'NAME            READY  STATUS            RESTARTS  AGE

    cart-6d9f7      1/1    Running           0         4d

    checkout-84bc5  0/1    CrashLoopBackOff  27        3h

    catalog-5f7c2   1/1    Running           1         9d'
  ok:
  - Is the cart pod running?
  - catalog restarts ≤ 3?
  bad:
  - anything crashlooping
  - 所有 pod 的重启次数都少于 5 次吗？
  unknown: []
