name: last_deploy
description: The version of a service that was deployed last, and how long ago.
params:
  service: {type: string, description: Service name}
http: {url: "${EVAL_SITE}/deploys/{{ service }}"}
