name: ci_status
description: Latest CI pipeline result for a repository and branch.
params:
  repo: {type: string}
  branch: {type: string, default: main}
examples:
  - {ask: "Did the build pass for website?", params: {repo: website}}
  - {ask: "CI for sdk on branch next", params: {repo: sdk, branch: next}}
command: [echo, "{{ repo }}@{{ branch }}: pipeline 8812 failed at integration-tests"]
---
name: deploys
description: Recent deployments to an environment.
params:
  env: {type: string, enum: [prod, staging, dev], default: prod}
command: [echo, "{{ env }}: checkout v2.41.0 at 14:02 by lena; search v1.9.3 at 11:40 by raj"]
---
name: flag_state
description: Whether a feature flag is on, and its rollout percentage.
params:
  flag: {type: string}
command: [echo, "{{ flag }}: on for 25% of users"]
---
name: set_flag
description: Switch a feature flag on or off.
params:
  flag: {type: string}
  state: {type: string, enum: ["on", "off"]}
examples:
  - {ask: "Turn off beta_banner", params: {flag: beta_banner, state: "off"}}
command: [echo, "{{ flag }} is now {{ state }}"]
mutates: true
