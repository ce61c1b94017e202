name: host_info
description: A host's name, uptime, load, cores, OS and listening ports.
params:
  host: {type: string, required: false}
examples:
  - {ask: "How long has this server been running?"}
  - {ask: "uptime"}
  - {ask: "When was the last reboot?"}
  - {ask: "What's the load average?"}
  - {ask: "How many cores do we have here?"}
  - {ask: "Which Linux distribution and kernel is this?"}
  - {ask: "What is this machine's hostname?"}
  - {ask: "Which ports are open?"}
  - {ask: "Is anything listening on 5432?"}
  - {ask: "这台机器运行多久了？"}
  - {ask: "系统负载和操作系统版本是什么？"}
  - {ask: "本机监听了哪些端口？"}
  - {ask: "How long has it been up since boot?"}
  - {ask: "How many CPUs are there?"}
  - {ask: "OS version and system load"}
  - {ask: "有几个 CPU 核心？内核版本和主机名是什么？"}
  - {ask: "开机多长时间了？上次重启是什么时候？"}
  - {ask: "When did app-3 last reboot, and what kernel is it on?", params: {host: app-3}}
  - {ask: "mail-2 运行多久了？负载是多少？", params: {host: mail-2}}
  - {ask: "Which of our servers has the highest load average?", params: {host: all}}
python: opsagent.tools.builtin.hosts.machine:host_info
