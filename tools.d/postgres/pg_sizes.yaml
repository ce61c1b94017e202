name: pg_sizes
description: Size of the PostgreSQL database and of its largest tables.
examples:
  - {ask: "how big is the postgres database?"}
  - {ask: "largest tables in postgres"}
  - {ask: "which postgres table takes the most space?"}
  - {ask: "postgres 哪张表最大"}
command:
  - sh
  - ./query.sh
  - |
    WITH tables AS (
      SELECT name, size_bytes, row_number() OVER (ORDER BY size_bytes DESC) AS rank FROM (
        SELECT relid::regclass::text AS name, pg_total_relation_size(relid) AS size_bytes FROM pg_stat_user_tables) t
      WHERE size_bytes IS NOT NULL
    )
    SELECT jsonb_build_object(
      'database', current_database(),
      'size_bytes', pg_database_size(current_database()),
      'largest', coalesce(jsonb_agg(tables ORDER BY rank) FILTER (WHERE rank <= 3), '[]'),
      'smaller', coalesce(jsonb_agg(tables ORDER BY rank) FILTER (WHERE rank BETWEEN 4 AND 15), '[]'),
      'databases', (SELECT jsonb_agg(d) FROM (
        SELECT datname AS name, pg_database_size(oid) AS size_bytes FROM pg_database
        WHERE NOT datistemplate ORDER BY 2 DESC LIMIT 10) d))
    FROM tables
env: {URL: "${url}", PGUSER: "${url_user}", PGPASSWORD: "${url_password}"}
readings:
  - {subject: "{database}", kind: database, value: size_bytes}
  - {each: largest, kind: table, value: size_bytes}
next:
  - {tool: query_disk_usage, reason: how much room is left on this machine}
