name: docker_inspect
description: One Docker container's state, exit code, restarts, and whether it ran out of memory.
params:
  container: {pattern: '\w[\w.-]*'}
examples:
  - {ask: "docker inspect web", params: {container: web}}
  - {ask: "why did the docker container worker exit?", params: {container: worker}}
  - {ask: "was the api container OOM-killed in docker?", params: {container: api}}
  - {ask: "docker 容器 web 为什么退出了", params: {container: web}}
# The template names its fields, so the container's environment, with its secrets, is never read.
command:
  - docker
  - container
  - inspect
  - --format
  - |-
    state: {{with .State}}
    {{- if .Restarting}}failing (restarts after exit code {{.ExitCode}}{{if .OOMKilled}}, out of memory{{end}})
    {{- else if .Running}}{{.Status}}
    {{- else if .OOMKilled}}failed (out of memory, exit code {{.ExitCode}})
    {{- else}}not running ({{.Status}}, exit code {{.ExitCode}}){{end}}
    {{if .Running}}{{with .Health}}health: {{.Status}}
    {{end}}{{end}}started: {{.StartedAt}}{{end}}
    restarts: {{.RestartCount}}
    image: {{.Config.Image}}
  - "{{ container }}"
readings:
  - {pattern: '^(?P<quantity>\w+): (?P<value>.+)$'}
health:
  restarts: {warning: {above: 5}}
next:
  - {tool: docker_logs, params: {container: "{container}"}, reason: what it logged last, when: trouble}
