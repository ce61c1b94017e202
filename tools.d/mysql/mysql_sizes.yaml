name: mysql_sizes
description: Size of the MySQL or MariaDB databases and of their largest tables.
examples:
  - {ask: "how big is the mysql database?"}
  - {ask: "largest tables in mariadb"}
  - {ask: "which mysql table takes the most space?"}
  - {ask: "mysql 哪张表最大"}
python: mysql:sizes
readings:
  - {subject: mysql, kind: service, optional: true, value: total_bytes, quantity: size}
  - {each: largest, kind: table, value: size_bytes}
next:
  - {tool: query_disk_usage, reason: how much room is left on this machine}
