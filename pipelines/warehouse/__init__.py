"""All access to a dataset's DuckDB file, and to its logs and working copies in the state directory."""
