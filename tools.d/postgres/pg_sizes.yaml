name: pg_sizes
description: Size of the PostgreSQL database and of its largest tables.
examples:
  - {ask: "how big is the postgres database?"}
  - {ask: "largest tables in postgres"}
  - {ask: "which postgres table takes the most space?"}
  - {ask: "postgres 哪张表最大"}
python: postgres:sizes
readings:
  - {subject: "{database}", kind: database, value: size_bytes}
  - {each: largest, kind: table, value: size_bytes}
  - {subject: "{database}", kind: database, value: locked, quantity: tables_locked_and_not_measured, unit: text, optional: true}
next:
  - {tool: query_disk_usage, reason: how much room is left on this machine}
