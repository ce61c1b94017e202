WITH sessions AS (SELECT * FROM pg_stat_activity WHERE backend_type = 'client backend')
SELECT jsonb_build_object(
  'max_connections', current_setting('max_connections')::int,
  'reserved', (SELECT sum(setting::int) FROM pg_settings
    WHERE name IN ('superuser_reserved_connections', 'reserved_connections')),
  'roles', (SELECT coalesce(jsonb_object_agg(rolname, rolconnlimit), '{}') FROM pg_roles
    WHERE rolconnlimit > 0 AND NOT rolsuper AND rolname IN (SELECT usename FROM sessions)),
  'databases', (SELECT coalesce(jsonb_object_agg(datname, datconnlimit), '{}') FROM pg_database WHERE datconnlimit > 0),
  'clients', (SELECT jsonb_agg(c ORDER BY connections DESC) FROM (
    SELECT usename AS user, datname AS database, coalesce(host(client_addr), 'a local socket') AS address, state,
      pid = pg_backend_pid() AS is_own, count(*) AS connections
    FROM sessions GROUP BY 1, 2, 3, 4, 5) c))
