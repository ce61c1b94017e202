name: mysql_sizes
description: Size of the MySQL or MariaDB databases and of their largest tables.
examples:
  - {ask: "how big is the mysql database?"}
  - {ask: "largest tables in mariadb"}
  - {ask: "which mysql table takes the most space?"}
  - {ask: "mysql 哪张表最大"}
command:
  - sh
  - ./query.sh
  - |
    SELECT JSON_OBJECT('total_bytes', SUM(data_length + index_length))
    FROM information_schema.tables WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema');
    SELECT JSON_OBJECT('table', name, IF(ROW_NUMBER() OVER (ORDER BY size DESC) <= 3, 'size_bytes', 'bytes'), size)
    FROM (
      SELECT CONCAT(table_schema, '.', table_name) AS name, data_length + index_length AS size
      FROM information_schema.tables
      WHERE table_type <> 'VIEW' AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
      ORDER BY size DESC LIMIT 15) t
    ORDER BY size DESC;
    SELECT JSON_OBJECT('database', db, 'bytes', size) FROM (
      SELECT table_schema AS db, SUM(data_length + index_length) AS size FROM information_schema.tables
      WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') GROUP BY db) d
    ORDER BY size DESC LIMIT 10
  - --skip-column-names
env: {URL: "${url}", DB_HOST: "${url_host}", DB_PORT: "${url_port}", DB_USER: "${url_user}", MYSQL_PWD: "${url_password}", OPTIONS_FILE: "${options_file}"}
readings:
  - {subject: mysql, kind: service, optional: true, value: total_bytes, quantity: size}
  - {subject: "{table}", kind: table, optional: true, value: size_bytes}
next:
  - {tool: query_disk_usage, reason: how much room is left on this machine}
