-- Evicts the blocks that DuckDB has written, which it otherwise caches until it reaches its memory limit.
-- Input: the variable configured_memory_limit. current_setting rounds down, so it cannot be used to restore the limit.

SET VARIABLE low_limit = (SELECT sum(memory_usage_bytes) + 30e6 FROM duckdb_memory() WHERE tag <> 'BASE_TABLE');

SET memory_limit = getvariable('low_limit')::BIGINT || 'B';

SET memory_limit = getvariable('configured_memory_limit');
