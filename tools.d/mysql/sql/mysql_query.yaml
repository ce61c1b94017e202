name: mysql_query
description: Run one read-only SQL statement on MySQL or MariaDB, for at most 5 seconds and 100 rows.
params:
  sql: {description: "One SELECT, SHOW or EXPLAIN statement"}
examples:
  - {ask: "run SELECT count(*) FROM shop.orders on mysql", params: {sql: "SELECT count(*) FROM shop.orders"}}
python: opsagent.tools.builtin.sql:mysql_query
