name: recent_deploys
description: The deploys of a service, newest first.
params:
  service: {type: string}
examples:
  - {ask: "When was cart last deployed?", params: {service: cart}}
  - {ask: "any releases of mailer lately?", params: {service: mailer}}
command: [awk, -v, "name={{ service }}", "$1 == name", "${SHOP}/deploys.txt"]
