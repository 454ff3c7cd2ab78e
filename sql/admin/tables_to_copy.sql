-- A table of the database named previous, with its stored columns and the foreign keys that constrain its rows.

WITH foreign_keys AS (
    SELECT
        table_oid,
        list({'table': referenced_table, 'columns': constraint_column_names, 'targets': referenced_column_names}) AS keys
    FROM duckdb_constraints()
    WHERE database_name = 'previous' AND constraint_type = 'FOREIGN KEY'
    GROUP BY table_oid
),
stored_columns AS (
    SELECT table_oid, list(column_name ORDER BY column_index) AS columns
    FROM duckdb_columns()
    WHERE database_name = 'previous' AND NOT is_generated
    GROUP BY table_oid
)
SELECT schema_name, table_name, columns, coalesce(keys, []) AS foreign_keys
FROM duckdb_tables()
JOIN stored_columns USING (table_oid)
LEFT JOIN foreign_keys USING (table_oid)
WHERE database_name = 'previous';
