-- The format of the file, and how far each source has been read.
-- These tables persist across runs. A change here is a new format version, with a migration.

CREATE SCHEMA IF NOT EXISTS internal;

CREATE TABLE IF NOT EXISTS internal.format (product VARCHAR NOT NULL, version INTEGER NOT NULL);
COMMENT ON TABLE internal.format IS 'One row: the program that wrote this file, and its format.';
COMMENT ON COLUMN internal.format.product IS 'Always tastebud.';
COMMENT ON COLUMN internal.format.version IS 'A release refuses a version later than its own.';

CREATE TABLE IF NOT EXISTS internal.publication (settings VARCHAR, code_hash VARCHAR);
COMMENT ON TABLE internal.publication IS 'One row: what produced the results. A run republishes if either value differs.';
COMMENT ON COLUMN internal.publication.settings IS 'The settings that affect results, as JSON.';
COMMENT ON COLUMN internal.publication.code_hash IS 'A hash of the code.';

CREATE TABLE IF NOT EXISTS internal.manifest (
    name VARCHAR, definition_hash VARCHAR, row_count BIGINT, checksum UBIGINT, duckdb_version VARCHAR
);
COMMENT ON TABLE internal.manifest IS 'A table, view or macro as it was published, so that a later run can detect damage.';
COMMENT ON COLUMN internal.manifest.name IS 'Its qualified name.';
COMMENT ON COLUMN internal.manifest.definition_hash IS 'A hash of a table''s SQL, or of a view''s or macro''s comment.';
COMMENT ON COLUMN internal.manifest.row_count IS 'Its number of rows, if it is a table that only a run may change.';
COMMENT ON COLUMN internal.manifest.checksum IS 'A hash of its rows, independent of their order.';
COMMENT ON COLUMN internal.manifest.duckdb_version IS 'The version that computed the hashes.';

CREATE TABLE IF NOT EXISTS internal.sources (
    name VARCHAR,
    position INTEGER,
    is_crawl BOOLEAN,
    kind VARCHAR,
    settings_hash VARCHAR,
    code_hash VARCHAR,
    scale DOUBLE[]
);
COMMENT ON TABLE internal.sources IS 'A source whose rows are in this file.';
COMMENT ON COLUMN internal.sources.name IS 'Its type and location.';
COMMENT ON COLUMN internal.sources.position IS 'Its index in the config; those that have left it come last.';
COMMENT ON COLUMN internal.sources.is_crawl IS 'Whether it is read incrementally rather than as a snapshot.';
COMMENT ON COLUMN internal.sources.kind IS 'ratings or counts.';
COMMENT ON COLUMN internal.sources.settings_hash IS 'A hash of the settings with which it was read.';
COMMENT ON COLUMN internal.sources.code_hash IS 'A hash of the code that read it.';
COMMENT ON COLUMN internal.sources.scale IS 'Its lowest, highest and neutral rating; null for counts.';

CREATE TABLE IF NOT EXISTS internal.partitions (
    partition_key INTEGER,
    source VARCHAR,
    name VARCHAR,
    metadata_hash VARCHAR,
    content_hash VARCHAR,
    state VARCHAR,
    row_count BIGINT,
    is_catalogue BOOLEAN
);
COMMENT ON TABLE internal.partitions IS 'A part of a source that is replaced as a whole, such as one file.';
COMMENT ON COLUMN internal.partitions.partition_key IS 'Its index, by source and then in the source''s order.';
COMMENT ON COLUMN internal.partitions.source IS 'The name of the source.';
COMMENT ON COLUMN internal.partitions.name IS 'Its name within the source.';
COMMENT ON COLUMN internal.partitions.metadata_hash IS 'A hash of its files'' sizes and times.';
COMMENT ON COLUMN internal.partitions.content_hash IS 'A hash of its contents.';
COMMENT ON COLUMN internal.partitions.state IS 'JSON that only the connector reads.';
COMMENT ON COLUMN internal.partitions.row_count IS 'How many rows of users it holds.';
COMMENT ON COLUMN internal.partitions.is_catalogue IS 'Whether it describes items regardless of who has them.';

CREATE TABLE IF NOT EXISTS internal.cursors (source VARCHAR, entity_type VARCHAR, name VARCHAR, value VARCHAR);
COMMENT ON TABLE internal.cursors IS 'One entry of the progress of a crawl.';
COMMENT ON COLUMN internal.cursors.source IS 'The name of the source.';
COMMENT ON COLUMN internal.cursors.entity_type IS 'What the entry is about: a user, an artist, a feed.';
COMMENT ON COLUMN internal.cursors.name IS 'The name of that entity.';
COMMENT ON COLUMN internal.cursors.value IS 'JSON that only the connector reads.';

CREATE TABLE IF NOT EXISTS internal.tombstones (hash VARCHAR);
COMMENT ON TABLE internal.tombstones IS 'A forgotten user, whom no run may load again.';
COMMENT ON COLUMN internal.tombstones.hash IS 'The SHA-256 of their id or name.';
