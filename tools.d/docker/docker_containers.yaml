name: docker_containers
description: docker ps; the Docker containers that run, have crashed, keep restarting or are unhealthy.
examples:
  - {ask: "docker ps"}
  - {ask: "which docker containers are running?"}
  - {ask: "is any docker container unhealthy or restarting?"}
  - {ask: "docker 容器都正常吗"}
command:
  - sh
  - -c
  - |
    listed=$(docker ps --all --format '{{.Names}} {{.State}} {{.Status}}') || exit
    printf '%s\n' "$listed" | awk '
      NF == 0 { next }
      { name = $1; state = $2; running += state == "running"; sub(/^[^ ]+ [^ ]+ /, "") }
      /\(unhealthy\)/ { state = "unhealthy" }
      state == "restarting" { state = "failing" }
      # 143 is the SIGTERM of `docker stop`.
      state == "dead" || (state == "exited" && !/\((0|143)\)/) { state = "failed" }
      { print name " is " state " (" $0 ")" }
      END { print running + 0 " running" }'
readings:
  - {pattern: '^(?P<value>\d+) running$', quantity: running_containers}
  - {pattern: '^(?P<subject>\S+) is (?P<value>.+)$', kind: container, quantity: state, optional: true}
next:
  - {tool: docker_logs, params: {container: "{container}"}, reason: what it logged last, when: trouble}
  - {tool: docker_inspect, params: {container: "{container}"}, reason: how it ended, when: trouble}
