name: query_cpu_usage
description: CPU usage of a host, now or on a date.
params:
  host: {type: string, description: "Omit for this machine; all ranks every host", required: false}
  date: {type: date, required: false}
  window: {type: duration, description: "For its trend, such as 24h", minimum: 60, maximum: 31622400, required: false}
examples:
  - {ask: "How busy is the CPU?"}
  - {ask: "cpu usage right now"}
  - {ask: "Is the processor maxed out on app-3?", params: {host: app-3}}
  - {ask: "check cpu on 172.16.4.20", params: {host: 172.16.4.20}}
  - {ask: "What was the CPU utilisation of mail-2 on 2025-03-14?", params: {host: mail-2, date: 2025-03-14}}
  - {ask: "How high did CPU peak on worker-5 yesterday?", params: {host: worker-5, date: yesterday}}
  - {ask: "Which server has the highest CPU?", params: {host: all}}
  - {ask: "Which of our hosts is the most idle?", params: {host: all}}
  - {ask: "Which is the busiest host?", params: {host: all}}
  - {ask: "现在CPU使用率是多少？"}
  - {ask: "查一下172.16.4.20在2025-03-14的CPU占用", params: {host: 172.16.4.20, date: 2025-03-14}}
  - {ask: "哪台机器的CPU最忙？", params: {host: all}}
  - {ask: "Is the processor overloaded, or mostly idle?"}
  - {ask: "Rank the fleet by average CPU load", params: {host: all}}
  - {ask: "Why is app-3 slow?", params: {host: app-3}}
  - {ask: "How is app-3 doing? Is it healthy?", params: {host: app-3}}
  - {ask: "app-3 为什么很慢，状态正常吗？", params: {host: app-3}}
  - {ask: "Why is this machine slow?"}
  - {ask: "Is this box healthy? Is everything ok here?"}
  - {ask: "Is this server ok?"}
  - {ask: "Is everything fine on this host?"}
  - {ask: "Health check of app-3", params: {host: app-3}}
  - {ask: "这台机器健康吗？"}
  - {ask: "cpu on athena", params: {host: athena}}
  - {ask: "When did the CPU on app-3 go up in the last 24 hours?", params: {host: app-3, window: 24h}}
health:
  used_percent: {warning: {above: 85}, critical: {above: 98}}
python: opsagent.tools.builtin.hosts.usage:query_cpu_usage
