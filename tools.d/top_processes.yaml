name: top_processes
description: The processes using the most CPU or memory on this machine.
params:
  sort_by: {type: string, enum: [cpu, memory], default: cpu}
  limit: {type: integer, minimum: 1, maximum: 100, default: 10}
examples:
  - {ask: "What is eating the CPU?", params: {sort_by: cpu}}
  - {ask: "Which program takes the most RAM?", params: {sort_by: memory}}
  - {ask: "top 5 processes by cpu", params: {sort_by: cpu, limit: 5}}
  - {ask: "Show the 3 biggest memory hogs", params: {sort_by: memory, limit: 3}}
  - {ask: "Is some process spinning or running away?", params: {sort_by: cpu}}
  - {ask: "What's the pid of whatever is leaking memory?", params: {sort_by: memory}}
  - {ask: "What is making this box slow?", params: {sort_by: cpu}}
  - {ask: "哪个进程最占CPU？", params: {sort_by: cpu}}
  - {ask: "列出内存占用最多的5个进程", params: {sort_by: memory, limit: 5}}
  - {ask: "What's using up all the RAM?", params: {sort_by: memory}}
  - {ask: "Which apps are the heaviest consumers, by RSS?", params: {sort_by: memory}}
  - {ask: "What is hogging or burning the processor?", params: {sort_by: cpu}}
  - {ask: "什么程序吃掉了内存？", params: {sort_by: memory}}
  - {ask: "Why is this machine slow?", params: {sort_by: cpu}}
  - {ask: "top, or ps aux", params: {sort_by: cpu}}
  - {ask: "Who is taking so much memory?", params: {sort_by: memory}}
python: opsagent.tools.builtin.hosts.machine:top_processes
