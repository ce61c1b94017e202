name: feature_flags
description: The feature flags of a service, and how far each is rolled out.
params:
  app: {type: string}
command: [awk, -v, "name={{ app }}", "$1 == name", "${SHOP}/flags.txt"]
