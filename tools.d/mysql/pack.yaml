description: MySQL's or MariaDB's connections, locks, long queries, replication and sizes.
programs: [mysql]
signs: [/var/lib/mysql, ~/.my.cnf]
probe: {tool: mysql_connections}
settings:
  url: {description: "Such as mysql://monitor:PASSWORD@db-1:3306", default: "mysql://"}
  options_file: {description: "The client's option file, for TLS or a socket", default: ""}
  sql: {description: "true adds mysql_query, which runs a model's own read-only SQL", default: "false", folder: sql}
