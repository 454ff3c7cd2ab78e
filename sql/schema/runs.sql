-- The history of the runs, which persists across them.
-- A change here is a new format version, with a migration.

CREATE TABLE IF NOT EXISTS runs (
    run_id VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    finished_at TIMESTAMP,
    status VARCHAR NOT NULL,
    error VARCHAR,
    published BOOLEAN NOT NULL,
    model VARCHAR,
    users BIGINT,
    items BIGINT,
    interactions BIGINT,
    recommendations BIGINT,
    step_seconds MAP(VARCHAR, DOUBLE),
    skipped MAP(VARCHAR, BIGINT),
    source_errors MAP(VARCHAR, VARCHAR),
    notes VARCHAR[],
    settings VARCHAR,
    user_similarity_recall DOUBLE,
    exports MAP(VARCHAR, VARCHAR),
    export_errors MAP(VARCHAR, VARCHAR)
);
COMMENT ON TABLE runs IS 'A run. One that published nothing appears here with the next that does.';
COMMENT ON COLUMN runs.run_id IS 'Sorts in the order that runs started.';
COMMENT ON COLUMN runs.started_at IS 'When it started (UTC).';
COMMENT ON COLUMN runs.finished_at IS 'When it ended (UTC); null if it was killed.';
COMMENT ON COLUMN runs.status IS 'succeeded; partial if a source or an export failed; or failed.';
COMMENT ON COLUMN runs.error IS 'Why it did not succeed.';
COMMENT ON COLUMN runs.published IS 'Whether it replaced the file. A run that finds nothing new does not.';
COMMENT ON COLUMN runs.model IS 'The model that made its recommendations.';
COMMENT ON COLUMN runs.users IS 'Rows that it published in users.';
COMMENT ON COLUMN runs.items IS 'Rows that it published in items.';
COMMENT ON COLUMN runs.interactions IS 'Rows that it published in interactions.';
COMMENT ON COLUMN runs.recommendations IS 'Rows that it published in recommendations.';
COMMENT ON COLUMN runs.step_seconds IS 'Seconds, by step.';
COMMENT ON COLUMN runs.skipped IS 'Skipped input rows, by reason.';
COMMENT ON COLUMN runs.source_errors IS 'What went wrong, by source.';
COMMENT ON COLUMN runs.notes IS 'The other lines of its summary.';
COMMENT ON COLUMN runs.settings IS 'The settings that affected its results, as JSON.';
COMMENT ON COLUMN runs.user_similarity_recall IS 'The measured recall of an approximate user_similarities; null if exact.';
COMMENT ON COLUMN runs.exports IS 'What was exported, by destination. It appears here with the next publish.';
COMMENT ON COLUMN runs.export_errors IS 'What went wrong, by destination. It appears here with the next publish.';
