name: pg_repl_lag
description: Postgres replica lag in seconds.
params:
  host: {type: string}
command: [echo, "{{ host }}: replay lag 4.2 s"]
---
name: slow_queries
description: Reads pg_stat_statements on the primary and returns the statements with the highest mean execution time, along with call counts. Use this when the database feels sluggish.
params:
  limit: {type: integer, default: 5, minimum: 1, maximum: 50}
examples:
  - {ask: "Show the 10 slowest queries", params: {limit: 10}}
command: [echo, "top {{ limit }}: SELECT * FROM orders WHERE note LIKE $1, mean 2140 ms, 311 calls"]
---
name: queue_depth
description: Messages waiting in a RabbitMQ queue, and its consumers.
params:
  queue: {type: string}
examples:
  - {ask: "How deep is the invoices queue?", params: {queue: invoices}}
  - {ask: "backlog on thumbnails", params: {queue: thumbnails}}
command: [echo, "{{ queue }}: 18200 ready, 40 unacked, 3 consumers"]
---
name: kill_backend
description: Terminate a Postgres session by pid.
params:
  pid: {type: integer}
command: [echo, "terminated backend {{ pid }}"]
mutates: true
---
name: last_backup
description: Time, size and result of a database's most recent backup.
params:
  database: {type: string, required: false}
command: [echo, "backup {{ database }}: finished 02:14, 412 GB, OK"]
