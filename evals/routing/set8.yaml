name: kafka_lag
description: Consumer group lag.
params:
  group: {type: string}
  topic: {type: string, required: false}
command: [echo, "{{ group }} {{ topic }}: total lag 92000 over 12 partitions"]
---
name: dag_runs
description: State and duration of an Airflow DAG's run, the latest or that of a given date.
params:
  dag: {type: string}
  date: {type: date, required: false}
examples:
  - {ask: "Did sync_crm succeed?", params: {dag: sync_crm}}
  - {ask: "How did the export_ads DAG do yesterday?", params: {dag: export_ads, date: yesterday}}
command: [echo, "{{ dag }} {{ date }}: success, 47 min"]
---
name: redis_info
description: Redis keys, evictions, hit rate and connected clients.
params:
  host: {type: string, default: cache-01}
examples:
  - {ask: "How is redis doing?", params: {}}
command: [echo, "{{ host }}: 4.1M keys, 220 evicted/min, hit rate 96%, 310 clients"]
---
name: scale_workers
description: Set the number of Spark workers.
params:
  count: {type: integer, minimum: 0, maximum: 200}
examples:
  - {ask: "Scale spark to 10 workers", params: {count: 10}}
command: [echo, "scaling to {{ count }} workers"]
mutates: true
---
name: table_freshness
description: Tells you when a table in the Snowflake data warehouse was last loaded and how many rows it holds. Handy when analysts complain about stale dashboards.
params:
  table: {type: string}
command: [echo, "{{ table }}: last loaded 05:12 UTC, 88400000 rows"]
