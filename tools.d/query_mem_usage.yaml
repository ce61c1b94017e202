name: query_mem_usage
description: Memory used and free on a host, now or on a date.
params:
  host: {type: string, description: "Omit for this machine; all ranks every host", required: false}
  date: {type: date, required: false}
  window: {type: duration, description: "For its trend, such as 24h", minimum: 60, maximum: 31622400, required: false}
examples:
  - {ask: "How much RAM is available?"}
  - {ask: "memory usage on this box"}
  - {ask: "Are we swapping, or short of memory?"}
  - {ask: "How much memory does app-3 have in total?", params: {host: app-3}}
  - {ask: "mem on 172.16.4.20", params: {host: 172.16.4.20}}
  - {ask: "What was the memory usage of mail-2 on 2025-03-14?", params: {host: mail-2, date: 2025-03-14}}
  - {ask: "Peak RAM use on worker-5 yesterday", params: {host: worker-5, date: yesterday}}
  - {ask: "Which server is closest to running out of memory?", params: {host: all}}
  - {ask: "Which of our hosts has the most RAM to spare?", params: {host: all}}
  - {ask: "内存还剩多少？"}
  - {ask: "mail-2昨天的内存使用率是多少？", params: {host: mail-2, date: 昨天}}
  - {ask: "哪台服务器内存占用最高？", params: {host: all}}
  - {ask: "When will worker-5 OOM?", params: {host: worker-5}}
  - {ask: "How much swap is left?"}
  - {ask: "Rank the fleet by average memory use", params: {host: all}}
  - {ask: "Why is app-3 slow?", params: {host: app-3}}
  - {ask: "How is app-3 doing? Is it healthy?", params: {host: app-3}}
  - {ask: "app-3 为什么很慢，状态正常吗？", params: {host: app-3}}
  - {ask: "Why is this machine slow?"}
  - {ask: "Is this box healthy? Is everything ok here?"}
  - {ask: "Is this server ok?"}
  - {ask: "Is everything fine on this host?"}
  - {ask: "Health check of app-3", params: {host: app-3}}
  - {ask: "这台机器健康吗？"}
  - {ask: "How is the memory looking?"}
  - {ask: "memory of the host athena", params: {host: athena}}
  - {ask: "Has memory on app-3 been growing for the last 2 days?", params: {host: app-3, window: 2d}}
health:
  used_percent: {warning: {above: 85}, critical: {above: 95}}
  container_used_percent: {warning: {above: 90}, critical: {above: 95}}
python: opsagent.tools.builtin.hosts.usage:query_mem_usage
