# Right and wrong answers over the results in steps.json, which real tools gave for the test fleet, the shop and
# a few command tools. Model-written and model-labelled. bench/claims.py splits them by a hash of each answer.
- ask: Which hosts are busiest?
  steps: [cpu_all]
  right:
    - db-1 is the busiest at 87.5%, followed by batch-7 (75.7%) and 10.0.0.10 (68.1%).
    - db-1 and batch-7 are at 87.5% and 75.7% respectively.
    - The highest CPU use is 87.5% on db-1; the lowest is 8.4% on 10.0.0.1.
    - "Top three:\n1. db-1: 87.5%\n2. batch-7: 75.7%\n3. 10.0.0.10: 68.1%"
    - "| Host | CPU |\n|---|---|\n| db-1 | 87.5% |\n| web-1 | 46.8% |"
    - db-1 is far busier than db-2 (87.5% vs 33.2%).
    - db-1 leads with 88%, and the next one is at 76%.
    - Only db-1 is above 85%. The gateway is quiet, at 21.9%.
    - Usage ranges from 8.4% (10.0.0.1) to 87.5% (db-1) across 9 hosts.
    - db-1 has just 12.5% of its CPU idle.
    - At 87.5%, db-1 is the hottest, while cache-01 idles along at 12.3%.
    - db-1 的 CPU 使用率最高，为 87.5%；其次是 batch-7（75.7%）。
    - Compared with web-1 at 46.8%, db-1 is nearly saturated at 87.5%.
    - 87.5% db-1, 75.7% batch-7, 68.1% 10.0.0.10
  wrong:
    - batch-7 is at 87.5%, db-1 at 75.7%.
    - db-1 and batch-7 are at 75.7% and 87.5% respectively.
    - db-2 is the busiest, at 87.5%.
    - db-1 is using 87.5% of its memory.
    - db-1 is at 87.5%, and db-3 is fine.
    - 10.0.0.1 is at 68.1%.
    - "| Host | CPU |\n|---|---|\n| db-1 | 46.8% |\n| web-1 | 87.5% |"
    - "- gateway: 12.3%\n- cache-01: 21.9%"
    - db-1 is at 85%.
    - web-1 的 CPU 使用率为 87.5%。
    - db-1 的内存使用率为 87.5%。
    - The busiest host is worker-4.
    - db-1 is at 93%.
    - db-1 is 87.5% idle.
- ask: How is db-1 doing?
  steps: [cpu_db1, mem_db1]
  right:
    - db-1 is at 87.5% CPU and 72.4% memory, with 17.7 GiB free of 64 GiB.
    - CPU is high (87.5%), but memory is fine (72.4%).
    - "**db-1**\n- CPU: 87.5% (load 1.75 on 2 cores)\n- Memory: 72.4%, 46.3 GiB in use"
    - CPU and memory are at 87.5% and 72.4%.
    - It is CPU-bound at 87.5%, past the 85% warning limit; 27.6% of memory is still available.
    - Memory is not the problem, as 17.7 GiB is free. The CPU is, at 87.5%.
    - "| | CPU | Memory |\n|---|---|---|\n| db-1 | 87.5% | 72.4% |"
    - db-1 的 CPU 使用率 87.5%，内存使用率 72.4%，可用内存 17.7 GiB。
    - Run `top -o %CPU` on db-1, and check /var/log/syslog. It runs at 87.5% CPU.
    - About 46 GB of 64 GB RAM is used.
  wrong:
    - db-1 is at 72.4% CPU and 87.5% memory.
    - CPU is at 72.4%.
    - Its disk is 72.4% full.
    - db-1 has 46.3 GiB of memory free.
    - db-1 is using 17.7 GiB of memory.
    - db-2 is at 87.5% CPU.
    - "| | CPU | Memory |\n|---|---|---|\n| db-1 | 72.4% | 87.5% |"
    - db-1 is at 87.5% CPU, which is normal for it.
    - db-1 的磁盘使用率为 72.4%。
    - db-1 has 17.7 GiB of swap free.
- ask: Compare the CPU of db-1, web-1 and db-9
  steps: [cpu_db1, cpu_web1, cpu_none]
  right:
    - db-1 is at 87.5% and web-1 at 46.8%. Prometheus does not know db-9.
    - "db-1:\n  CPU 87.5%, load 1.75\nweb-1:\n  CPU 46.8%, load 0.94"
    - I could not read db-9. Of the other two, db-1 is busier (87.5% against 46.8%).
    - Both have 2 cores. web-1 is 53.2% idle, db-1 only 12.5%.
    - db-1 为 87.5%，web-1 为 46.8%，没有 db-9 的数据。
    - web-1 is at 46.8%. The other is at 87.5%.
  wrong:
    - db-1 is at 87.5%, web-1 at 46.8%, and db-9 is healthy.
    - web-1 has a load of 1.75.
    - "db-1:\n  CPU 46.8%\nweb-1:\n  CPU 87.5%"
    - db-9 is at 46.8%.
    - web-1 is the busier one. It is at 87.5%.
- ask: How full are the disks on db-2?
  steps: [disk_db2]
  right:
    - /var/lib/postgresql is 94.2% full (58 GiB left), and / is at 37%.
    - The Postgres volume on db-2 is nearly full, with only 58 GiB free; inodes are fine at 23.6%.
    - The root disk has 63 GiB free of 100 GiB.
    - Only 5.8% of /var/lib/postgresql remains, so clear old WAL files in /var/lib/postgresql/pg_wal.
    - db-2 的 /var/lib/postgresql 已用 94.2%，剩余 58 GiB。
    - Unlike /, which is 37% used, /var/lib/postgresql is almost out of space at 94%.
  wrong:
    - / is 94.2% full.
    - /var/lib/postgresql has 63 GiB free.
    - /var/lib/postgresql has used 94.2% of its inodes.
    - /var/lib/postgresql is 23.6% full.
    - /var/lib/postgresql has 58 MiB free.
    - db-1 has 58 GiB free.
- ask: Where is memory tight?
  steps: [mem_all]
  right:
    - cache-01 is tightest (91.7% used, 2.66 GiB free), then batch-7 at 81.5%.
    - gateway has just 2.91 GiB free, though it only uses 27.3%.
    - The most headroom is on db-2, 26.8 GiB.
    - cache-01 is at 91.7%; all the others are at 81.5% or below.
  wrong:
    - cache-01 is at 91.7%, with 23.7 GiB free.
    - cache-02 is at 91.7%.
    - cache-01 has a CPU usage of 91.7%.
    - gateway has 26.8 GiB free.
- ask: CPU of 192.168.1.100 on 2024-10-01?
  steps: [cpu_day]
  right:
    - It averaged 53.1% and peaked at 80.7% at 03:03.
    - The average was 53.1%, with a low of 51.9% and a peak of 80.7%.
    - It jumped from 51.9% to 80.7% at 03:03, and fell back at 04:03.
    - 平均 53.1%，峰值 80.7%，出现在 03:03。
  wrong:
    - It averaged 80.7%.
    - The peak was 53.1%.
    - 192.168.1.101 averaged 53.1%.
    - Memory averaged 53.1%.
- ask: How deep are the queues?
  steps: [queues]
  right:
    - emails has 1,742 messages waiting and orders has 36.
    - The backlog is in emails (1742); orders is nearly empty (36).
    - There are 1742 in the emails queue, against 36 in orders.
  wrong:
    - orders has 1,742 messages waiting.
    - The emails queue holds 36 messages.
    - emails has 1742, and the invoices queue is empty.
- ask: Is anything wrong with our services?
  steps: [services]
  right:
    - checkout is failing 9.1% of requests, gateway 2.33%, and search is slow, with a p95 of 932 ms.
    - checkout's errors rose from 0.2% to 9.1%. payments looks fine (0.5% errors, 326 ms).
    - search's p95 latency went from 97.2 ms to 0.93 s.
    - 3 of 8 services have problems. The worst is checkout, where 9.1% of about 40 requests/s fail.
    - gateway's errors (2.33%) probably come from checkout, which fails 9.1% of the time.
    - "mailer is slow but steady: p50 400 ms, p95 910 ms, p99 1.28 s."
    - The affected service is checkout, and overall health is otherwise good.
    - checkout 的错误率为 9.1%，search 的 p95 延迟为 932 毫秒。
    - checkout runs 2.15.0 on web-2, so roll that back; cart (42.8 ms) and redis are unaffected.
    - About 91% of checkout's requests still succeed.
  wrong:
    - payments is failing 9.1% of requests.
    - checkout's p95 latency is 932 ms.
    - search's p95 latency is 932 s.
    - checkout's error ratio is 0.2%.
    - checkout is at 9.1% errors, and the inventory service is fine.
    - checkout is failing, but shipping is healthy.
    - checkout is using 9.1% of its CPU.
    - mailer's p99 latency is 400 ms.
    - search runs version 1.8.2.
    - gateway 的错误率为 9.1%。
- ask: Why is checkout failing?
  steps: [checkout]
  right:
    - 9.1% of checkout's requests fail, mostly on web-2 (18%), which alone runs 2.15.0. It began at about 11:22.
    - Errors were 0.2% an hour ago and are 9.1% now. Latency is unchanged at 232 ms.
    - Version 2.15.0 on web-2 is the likely cause, since web-1 still runs 2.14.0.
    - The median latency is 82.7 ms and the p99 is 280 ms.
    - The error rate is 9.1%, against a usual 0.2%.
  wrong:
    - 18% of requests fail on web-1.
    - The errors come from web-3.
    - The median latency is 280 ms.
    - The pod checkout-5f7d9-abcde is crashing.
- ask: What is firing?
  steps: [alerts, targets]
  right:
    - 5 alerts are firing. The critical one is HighErrorRate on checkout, since 11:23.
    - More than 5% of checkout's requests are failing.
    - DiskAlmostFull fired at 09:35, as /var/lib/postgresql on db-1 passed 85%.
    - HighErrorRate has a threshold of 5%, and has been firing for 23 minutes.
    - app-2 (10.0.1.12:9100) has been down since 10:56; TargetDown followed at 10:58.
    - QueueBacklog started at 10:04, and HighErrorRate at 11:23.
    - checkout 的错误率超过 5%，告警从 11:23 开始。
  wrong:
    - 5% of checkout's requests fail.
    - /var/lib/postgresql on db-1 is 85% full.
    - HighErrorRate has been firing since 09:35.
    - QueueBacklog has been firing for 2.2 hours.
    - app-3 is down.
    - checkout 的错误率为 5%。
- ask: disk?
  steps: [df]
  right:
    - / is 88% full with 54G left; /data is at 24%.
    - /data has 1.3T available of 1.8T, and 412G in use.
    - The root filesystem (/dev/nvme0n1p2) has used 391G of 468G.
  wrong:
    - /data is 88% full.
    - / has 391G free.
    - / has 1.3T available.
- ask: Are the backups and services fine?
  steps: [backups, units]
  right:
    - orders was backed up 5 hours ago (212 GiB) and users 3 hours ago (38 GiB), but billing's newest good backup is 9 days old.
    - mailer failed after 14 restarts and indexer after 6.
    - No. The billing backup failed, and mailer is down with exit code 1.
    - nginx, postgresql and redis are running, with 0 restarts.
  wrong:
    - The users backup holds 212 GiB.
    - orders was last backed up 9 days ago.
    - indexer has restarted 14 times.
    - nginx is running, and haproxy is running too.
- ask: What changed today?
  steps: [changes]
  right:
    - checkout v2.4.1 was deployed at 09:00, and the gateway's certificate was rotated at 14:00.
    - At 14:00, the TLS certificate was rotated. At 16:20, search was scaled to 6 replicas.
    - The first change was at 09:00 and the last at 16:20.
    - After the 09:00 deploy of checkout, nothing changed until 14:00.
    - 09:00 部署了 checkout，14:00 轮换了 gateway 的证书。
  wrong:
    - checkout v2.4.1 was deployed at 14:00.
    - At 09:00, the TLS certificate was rotated.
    - search was scaled up at 2 PM.
    - checkout 是在 14:00 部署的。
- ask: How are the pods and replicas?
  steps: [pods, replicas]
  right:
    - api-7d9f8b6c5-m8n2p is in CrashLoopBackOff after 14 restarts; api-7d9f8b6c5-x2k4q is running.
    - pg-2 lags by 412 s (almost 7 minutes), and pg-3 by 250 ms.
    - pg-3 has 85 connections, more than the 37 of pg-2.
    - One api pod (m8n2p) has restarted 14 times in 3 hours.
  wrong:
    - api-7d9f8b6c5-x2k4q has restarted 14 times.
    - api-7d9f8b6c5-z9q7w is crashing.
    - pg-3 lags by 250 s.
    - pg-3 lags by 412 seconds.
    - pg-2 has 85 connections.
    - pg-1 is the primary and is healthy.
- ask: Is db-1 always this busy?
  steps: []
  right:
    - I can't tell whether that is normal without looking at its history.
    - Which period should I compare db-1 with?
    - 我无法判断这是否正常。
    - To see if it is healthy, ask me for its CPU use.
  wrong:
    - That is normal for it.
    - Yes, db-1 is healthy, and there is nothing to worry about.
    - 这对它来说是正常的。
    - Everything looks fine.
