-- A table, view or macro of the current database, with its schema and a hash that identifies its definition.
-- DuckDB prints the SQL of a view or macro differently each time that it is stored. Replacing one removes its comment,
-- so that is hashed instead.

SELECT kind, schema_name || '.' || name AS name, md5(coalesce(definition, '')) AS definition_hash
FROM (
    SELECT database_name, schema_name, 'TABLE' AS kind, table_name AS name, sql AS definition FROM duckdb_tables()
    UNION ALL SELECT database_name, schema_name, 'VIEW', view_name, comment FROM duckdb_views()
    UNION ALL SELECT database_name, schema_name, 'MACRO', function_name, comment FROM duckdb_functions() WHERE NOT internal
)
WHERE database_name = current_database()
ORDER BY ALL;
