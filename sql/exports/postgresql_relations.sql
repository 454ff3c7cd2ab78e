-- Runs on PostgreSQL. One row is a relation in the current schema, with its comment if it is an ordinary table.
-- Inputs: none.
-- It has no final semicolon, since the driver wraps it in COPY.
SELECT
    relname::text AS relation_name,
    CASE WHEN relkind = 'r' THEN obj_description(oid, 'pg_class') END AS comment
FROM pg_catalog.pg_class
WHERE relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = current_schema())
