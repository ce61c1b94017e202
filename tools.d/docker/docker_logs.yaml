name: docker_logs
description: docker logs of one Docker container; counts errors and groups lines into patterns.
params:
  container: {pattern: '\w[\w.-]*'}
  since: {type: time, description: Such as 1h, required: false}
examples:
  - {ask: "docker logs web", params: {container: web}}
  - {ask: "errors in the docker container api in the last 10 minutes", params: {container: api, since: 10m}}
  - {ask: "why did the docker container worker exit?", params: {container: worker}}
  - {ask: "看一下 docker 容器 web 的日志", params: {container: web}}
python: container_log:read
health:
  errors: {warning: {above: 0}}
  fatal: {critical: {above: 0}}
