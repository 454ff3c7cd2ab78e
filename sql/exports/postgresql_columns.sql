-- Runs on PostgreSQL. One row is a column of a table.
-- Inputs: $1, the table's quoted and schema-qualified name.
SELECT attname::text AS column_name, format_type(atttypid, NULL) AS sql_type
FROM pg_catalog.pg_attribute
WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
