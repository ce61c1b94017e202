name: service_host
description: Which host a service runs on.
params:
  service: {type: string, description: Service name}
http: {url: "${EVAL_SITE}/placement/{{ service }}"}
