name: cloud_cost
description: AWS spend for one day in USD, optionally for a single service.
params:
  date: {type: date, required: false}
  service: {type: string, required: false}
examples:
  - {ask: "What did Lambda cost yesterday?", params: {service: Lambda, date: yesterday}}
command: [echo, "spend {{ service }} {{ date }}: 1843.20 USD"]
---
name: get_ticket
description: Fetch a Jira issue by key.
params:
  key: {type: string, pattern: '[A-Z]+-\d+'}
command: [echo, "{{ key }}: Disk filling on db-2; In Progress; assignee Ana"]
---
name: create_ticket
description: Open a new Jira issue in the OPS project.
params:
  summary: {type: string}
  priority: {type: string, enum: [low, medium, high], default: medium}
examples:
  - {ask: "Open a ticket: rotate the old keys", params: {summary: rotate the old keys}}
command: [echo, "created OPS-2210 ({{ priority }}): {{ summary }}"]
mutates: true
---
name: cmdb_lookup
description: Looks a server up in the asset inventory and returns the owning team, rack position, hardware model, serial number and warranty end.
params:
  host: {type: string}
command: [echo, "{{ host }}: team Data, rack B12 U20, PowerEdge R650, serial 7XK2Q, warranty to 2027-03"]
