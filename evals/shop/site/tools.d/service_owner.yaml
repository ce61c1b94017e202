name: service_owner
description: The team that owns a service.
params:
  service: {type: string}
command: [awk, -v, "name={{ service }}", "$1 == name", "${SHOP}/owners.txt"]
