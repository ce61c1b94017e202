name: docker_stats
description: docker stats; the CPU and memory of each running Docker container.
examples:
  - {ask: "docker stats"}
  - {ask: "which docker container uses the most memory?"}
  - {ask: "is a docker container near its memory limit?"}
  - {ask: "哪个 docker 容器最占内存"}
command: [docker, stats, --no-stream, --format, "{{.Name}} cpu {{.CPUPerc}} memory {{.MemPerc}} ({{.MemUsage}})"]
readings:
  - {pattern: '^(?P<subject>\S+) .* memory (?P<value>\S+)', kind: container, quantity: memory_used, unit: percent}
  - {pattern: '^(?P<subject>\S+) cpu (?P<value>\S+)', kind: container, quantity: cpu_used, unit: percent}
health:
  memory_used: {warning: {above: 90}}
next:
  - {tool: docker_inspect, params: {container: "{container}"}, reason: whether it has been restarted, when: trouble}
