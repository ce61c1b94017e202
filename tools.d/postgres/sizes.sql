WITH locked AS (
  -- Measuring a table locks it, its indexes and its TOAST table, which would wait behind these.
  SELECT coalesce(owner.oid, part) AS relid
  FROM pg_locks LEFT JOIN pg_index ON indexrelid = relation, LATERAL (SELECT coalesce(indrelid, relation) AS part) p
    LEFT JOIN pg_class owner ON owner.reltoastrelid = part
  WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
), measured AS (
  SELECT relid::regclass::text AS name, relid IN (SELECT relid FROM locked) AS is_locked,
    CASE WHEN relid NOT IN (SELECT relid FROM locked) THEN pg_total_relation_size(relid) END AS size_bytes
  FROM pg_stat_user_tables
), tables AS (
  SELECT name, size_bytes, row_number() OVER (ORDER BY size_bytes DESC) AS rank FROM measured WHERE size_bytes IS NOT NULL
)
SELECT jsonb_build_object(
  'database', current_database(),
  'size_bytes', pg_database_size(current_database()),
  'largest', coalesce(jsonb_agg(tables ORDER BY rank) FILTER (WHERE rank <= 3), '[]'),
  'smaller', coalesce(jsonb_agg(tables ORDER BY rank) FILTER (WHERE rank BETWEEN 4 AND 15), '[]'),
  'locked', (SELECT coalesce(jsonb_agg(name), '[]') FROM (SELECT name FROM measured WHERE is_locked LIMIT 10) l),
  'databases', (SELECT jsonb_agg(d) FROM (
    SELECT datname AS name, pg_database_size(oid) AS size_bytes FROM pg_database
    WHERE NOT datistemplate ORDER BY 2 DESC LIMIT 10) d))
FROM tables
