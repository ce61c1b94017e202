description: PostgreSQL's connections, locks, long queries, replication and sizes.
programs: [psql]
signs: [/var/lib/postgresql, /var/lib/pgsql, ~/.pgpass]
probe: {tool: pg_connections}
settings:
  url: {description: "Such as postgresql://monitor:PASSWORD@db-1/shop", default: "postgresql:///postgres"}
  sql: {description: "true adds pg_query, which runs a model's own read-only SQL", default: "false", folder: sql}
