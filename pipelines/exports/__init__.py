"""Write-back: copies tables of an open DuckDB connection to PostgreSQL, SQLite or a directory of Parquet files."""
