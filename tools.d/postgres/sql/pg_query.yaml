name: pg_query
description: Run one read-only SQL statement on PostgreSQL, for at most 5 seconds and 100 rows.
params:
  sql: {description: "One SELECT, SHOW or EXPLAIN statement"}
examples:
  - {ask: "run SELECT count(*) FROM shop.orders on postgres", params: {sql: "SELECT count(*) FROM shop.orders"}}
python: opsagent.tools.builtin.sql:pg_query
