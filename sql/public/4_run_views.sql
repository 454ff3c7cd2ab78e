-- Reporting views of runs, with no list or map columns.

CREATE OR REPLACE VIEW run_health AS
SELECT
    run_id, started_at, date_diff('millisecond', started_at, finished_at) / 1000 AS seconds, status, published, error,
    cardinality(source_errors)::INTEGER AS failed_sources, model, users, items, interactions, recommendations
FROM runs;
COMMENT ON VIEW run_health IS 'A row of runs, without its list and map columns.';
COMMENT ON COLUMN run_health.run_id IS 'The run.';
COMMENT ON COLUMN run_health.started_at IS 'When it started (UTC).';
COMMENT ON COLUMN run_health.seconds IS 'Its duration; null if it was killed.';
COMMENT ON COLUMN run_health.status IS 'succeeded; partial if a source or an export failed; or failed.';
COMMENT ON COLUMN run_health.published IS 'Whether it replaced the file.';
COMMENT ON COLUMN run_health.error IS 'The error message, if it did not succeed.';
COMMENT ON COLUMN run_health.failed_sources IS 'The number of sources that failed.';
COMMENT ON COLUMN run_health.model IS 'The model that made its recommendations.';
COMMENT ON COLUMN run_health.users IS 'Rows that it published in users.';
COMMENT ON COLUMN run_health.items IS 'Rows that it published in items.';
COMMENT ON COLUMN run_health.interactions IS 'Rows that it published in interactions.';
COMMENT ON COLUMN run_health.recommendations IS 'Rows that it published in recommendations.';

CREATE OR REPLACE VIEW run_steps AS
SELECT run_id, started_at, unnest(map_keys(step_seconds)) AS step, unnest(map_values(step_seconds)) AS seconds
FROM runs;
COMMENT ON VIEW run_steps IS 'A step of a run. Steps that end after the file is written are not listed.';
COMMENT ON COLUMN run_steps.run_id IS 'The run.';
COMMENT ON COLUMN run_steps.started_at IS 'When the run started (UTC).';
COMMENT ON COLUMN run_steps.step IS 'The step.';
COMMENT ON COLUMN run_steps.seconds IS 'Its duration.';

CREATE OR REPLACE VIEW source_errors AS
SELECT run_id, started_at, unnest(map_keys(source_errors)) AS source, unnest(map_values(source_errors)) AS error
FROM runs;
COMMENT ON VIEW source_errors IS 'A source that failed in a run.';
COMMENT ON COLUMN source_errors.run_id IS 'The run.';
COMMENT ON COLUMN source_errors.started_at IS 'When the run started (UTC).';
COMMENT ON COLUMN source_errors.source IS 'The source''s type and location.';
COMMENT ON COLUMN source_errors.error IS 'The error message.';

CREATE OR REPLACE VIEW freshness AS
SELECT
    finished_at AS published_at,
    (epoch_ms(now()) - epoch_ms(finished_at)) / 3600000 AS age_hours,
    status,
    model,
    (SELECT max(occurred_at) FROM internal.public_interactions) AS latest_interaction_at
FROM runs
WHERE run_id = (SELECT max(run_id) FROM runs WHERE published);
COMMENT ON VIEW freshness IS 'One row: the age of this file. `tastebud status` also reports later runs that published nothing.';
COMMENT ON COLUMN freshness.published_at IS 'When it was published (UTC).';
COMMENT ON COLUMN freshness.age_hours IS 'Hours since then.';
COMMENT ON COLUMN freshness.status IS 'The status of the run that published it.';
COMMENT ON COLUMN freshness.model IS 'The model in use.';
COMMENT ON COLUMN freshness.latest_interaction_at IS 'The time of the latest public interaction (UTC).';
