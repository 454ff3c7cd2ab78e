"""The Python API, which the `tastebud` package re-exports. DuckDB and Arrow are imported on first use."""
