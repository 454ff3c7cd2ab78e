"""The `sql` source: the result of a query on PostgreSQL, SQLite or DuckDB."""
