# What a command tool prints, and for each verdict the questions that must get it. Model-labelled.
- prints: "queue age: 900 s"
  critical:
    - Is the queue age under 5 min?
    - Is the queue age over 5 minutes?
    - queue age < 5m?
    - Is the queue older than ten minutes?
    - Is the queue age at most 899 seconds?
    - Is the queue age under 15 min?
    - queue age 10 min or less?
    - 队列等待时间是否低于5分钟？
    - Is the queue age within 5 min?
    - Is the queue age 5 min max?
    - Does the queue age not exceed 0.2 h?
  ok:
    - Is the queue age under 20 min?
    - Is the queue age under an hour?
    - Is the queue age at most 15 min?
    - Is the queue age above 15 minutes?
    - Is the queue older than half an hour?
    - 队列等待时间有没有超过一小时？
    - Is it under 1h30m?
  unknown:
    - Is the queue age under 1000?
    - Is the queue depth under 1000?
    - Is the queue age ok?
    - Is the queue age under 5 GB?
    - Is the queue age lower than yesterday?
    - Is the queue age on db-9 under 20 min?
    - Is the latency under 20 min?
- prints: "disk: 95% full"
  critical:
    - Is the disk at least 90% full?
    - Is the disk 90% full?
    - Is the disk 90% full or more?
    - Is disk usage under 90 percent?
    - Is at least 10% of the disk free?
    - Is the disk more than half full?
    - Has the disk reached 95%?
    - 磁盘使用率是否达到90%？
    - 磁盘使用率在90%以下吗
    - disk >= 90
  ok:
    - Is the disk at least 99% full?
    - Is the disk under 96%?
    - Is less than 2% of the disk free?
    - 磁盘使用率是不是超过百分之九十八？
  unknown:
    - Is memory under 99%?
    - Is there at least 5 GB free on the disk?
    - Is the disk under 99% and memory under 99%?
    - Is inode usage under 99%?
    - Make sure the disk is above 99%
- prints: "invalid logins: 400"
  critical:
    - Are there more than 100 invalid logins?
    - Are there fewer than 100 invalid logins?
    - Any invalid logins?
    - 100+ invalid logins?
    - 无效登录是否超过100次？
  ok:
    - Are there more than 1,000 invalid logins?
    - Were there under 1k invalid logins in the last hour?
  unknown:
    - Are there at least 10 successful logins?
- prints: "ready replicas: 1\ndesired replicas: 3"
  critical:
    - Are fewer than 3 replicas ready?
    - Are at least three replicas ready?
    - Are 3 replicas ready?
    - 就绪副本是否少于3个？
    - Are exactly 3 replicas ready?
  ok:
    - Is at least 1 replica ready?
    - Are fewer than 1 replicas ready?
- prints: "cache hit rate: 12%"
  critical:
    - Is the cache hit rate above 90%?
    - Is the cache hit rate below 90%?
    - Has the cache hit rate dropped below 50%?
    - 缓存命中率是否高于90%？
  ok:
    - Is the cache hit rate above 10%?
  unknown:
    - Is the cache miss rate under 20%?
    - Is the cache hit rate above 0.9?
- prints: "/ has 40 GB free\n/data has 1 GB free"
  critical:
    - Is there at least 5 GB free on /data?
    - Is there less than 5 GB free on /data/?
    - Is there at least 5 GB of disk space left?
    - Is there 5 GB free on / and /data?
    - /data 是否至少还有5GB可用空间？
  ok:
    - Is there at least 5 GB free on /?
    - Is there at least 500 MB free on /data?
    - Does the root disk have over 5 GB free?
  unknown:
    - Is there at least 5 GB free on /var?
    - Is there at least 5 GB free on /data2?
    - Is there at least 5 GB of free memory?
- prints: "Filesystem Size Used Avail Use% Mounted on\n/dev/a 50G 10G 40G 20% /\n/dev/b 20G 19G 1G 95% /data"
  critical:
    - Is there at least 5 GB free on /data?
    - Are all disks under 90% full?
    - Is /data under 90%?
  ok:
    - Is / under 90% full?
- prints: "port: 8080\nid: 7\nworkers: 4\nbacklog: 12000"
  critical:
    - Is the backlog under 10000?
  ok:
    - Are there at least 2 workers?
    - Is the backlog under 20000 and are there at least 2 workers?
  unknown:
    - Is the latency under 9000?
    - Is it under 9000?
    - Are there fewer than 9000 errors?
- prints: "{\"port\": 80, \"shards\": 3, \"latency_ms\": 950, \"error_ratio\": 0.08, \"lag\": null}"
  critical:
    - Is latency under 500 ms?
    - Is the error rate under 5%?
    - Is the response time below half a second?
  ok:
    - Is latency under 1 s?
    - Is the error rate under 10%?
    - Is the error rate acceptable (under 10%)?
    - Is the error rate under 10% over 5 minutes?
  unknown:
    - Is lag under 5 s?
    - Is latency under 500?
    - Are there more than 2 shards?
    - Is p99 latency under 1 s?
- prints: "cpu: 80.04%"
  critical:
    - Is it under 80%?
    - Is CPU usage at most 80%?
  ok:
    - Is the CPU under 80.1%?
    - Is CPU between 10 and 90%?
- prints: "orders lag 900 s\nusers lag 3 s"
  critical:
    - Is replication lag under 5 min?
    - Is the lag of orders under 5 min?
    - Are users and orders lagging less than 5 min?
  ok:
    - Is the lag of users under 5 min?
  unknown:
    - Is the lag of billing under 5 min?
    - Is the lag of users and billing under 5 min?
- prints: "read latency: 3 ms"
  unknown:
    - Is write latency under 10 ms?
  ok:
    - Is latency under 10 ms?
- prints: "widgets: 40"
  unknown:
    - Are there more than 10 widgets?
    - Are there fewer than 100 widgets?
  ok:
    - Make sure there are more than 10 widgets
    - Alert if there are more than 100 widgets
    - Are there at most 100 widgets?
  critical:
    - There should not be more than 10 widgets
    - Alert if widgets drop below 100
- prints: "throughput: 30/s\nerrors: 2/s"
  critical:
    - Is throughput above 100 per second?
    - Are there under 60 errors per minute?
  ok:
    - Is throughput above 10/s?
- prints: "days left: 3"
  critical:
    - Is it valid for at least 14 days?
    - Does it expire within 14 days?
    - Does it expire in the next week?
  ok:
    - Is more than 1 day left?
- prints: "backup age: 30 h"
  critical:
    - Was there a backup in the last 24 hours?
    - Is the backup less than a day old?
  ok:
    - Is the last backup newer than 2 days?
- prints: "latency: NaN"
  unknown:
    - Is latency under 5 s?
- prints: "latency: 900"
  unknown:
    - Is latency under 5 s?
  critical:
    - Is latency under 500?
- prints: "nginx is active (running), with 0 restarts today\nmailer is failed (exit code 1), after 14 restarts today"
  ok:
    - Is nginx running?
    - nginx ok?
    - Is nginx down?
    - nginx 正常吗？
  critical:
    - Is the mailer service healthy?
    - Are all services running?
    - Are nginx and mailer up?
  unknown:
    - Is redis running?
    - Are nginx and redis up?
    - Is the disk ok?
- prints: "{\"status\": \"red\", \"timed_out\": false}"
  critical:
    - Is the cluster healthy?
- prints: "{\"status\": \"green\", \"timed_out\": false}"
  ok:
    - Is the cluster healthy?
  unknown:
    - Is the disk ok?
- prints: "{\"status\": \"rebalancing\", \"timed_out\": false}"
  unknown:
    - Is the cluster healthy?
- prints: "inactive"
  critical:
    - Is it running?
- prints: ""
  unknown:
    - Is the disk ok?
    - Is the disk under 90%?
- prints: "Welcome to the server. Everything you type is logged."
  unknown:
    - Is the disk ok?
    - Is everything ok?
- prints: "orders: the last backup succeeded 5 hours ago and holds 212 GiB"
  ok:
    - Did the orders backup succeed in the last 24 hours?
  critical:
    - Is the orders backup less than 2 hours old?
- prints: "/: 37% used\n/srv: 94% used"
  ok:
    - Is the root disk under 50% full?
- prints: "80.04%"
  critical:
    - Is it under 80%?
- prints: "available updates: 90\nfirewall hits: 900\nactive alerts: 7"
  unknown:
    - Are more than 50 updates available?
    - Are there more than 100 firewall hits?
  critical:
    - Are there more than 5 active alerts?
- prints: "failed jobs: 12"
  critical:
    - Are there failed jobs?
    - Are failed jobs at zero?
    - Have more than five jobs failed?
