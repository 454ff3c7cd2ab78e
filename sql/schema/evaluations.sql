-- The record of the models' quality, which lasts from run to run.
-- A change here is a new format version, with a migration.

CREATE TABLE IF NOT EXISTS evaluations (
    model VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    low DOUBLE,
    high DOUBLE,
    split VARCHAR NOT NULL,
    run_id VARCHAR NOT NULL,
    measured_at TIMESTAMP NOT NULL,
    is_published BOOLEAN,
    cutoff_at TIMESTAMP,
    user_count INTEGER,
    baseline VARCHAR,
    lift DOUBLE,
    lift_low DOUBLE,
    lift_high DOUBLE,
    summary VARCHAR
);
COMMENT ON TABLE evaluations IS 'One measurement of a model on held-out data.';
COMMENT ON COLUMN evaluations.model IS 'The model measured.';
COMMENT ON COLUMN evaluations.metric IS 'What was measured.';
COMMENT ON COLUMN evaluations.value IS 'The figure.';
COMMENT ON COLUMN evaluations.low IS 'The lower end of its 95% confidence interval.';
COMMENT ON COLUMN evaluations.high IS 'The upper end of its 95% confidence interval.';
COMMENT ON COLUMN evaluations.split IS 'Which rows were held out: date, latest or random by evaluate, or validation by a run.';
COMMENT ON COLUMN evaluations.run_id IS 'The run whose data was measured.';
COMMENT ON COLUMN evaluations.measured_at IS 'When it was measured (UTC).';
COMMENT ON COLUMN evaluations.is_published IS 'Whether it is the model that the run published.';
COMMENT ON COLUMN evaluations.cutoff_at IS 'The time after which rows were held out (UTC); null unless the split is by date.';
COMMENT ON COLUMN evaluations.user_count IS 'How many users were measured.';
COMMENT ON COLUMN evaluations.baseline IS 'The baseline with the highest NDCG on the same split: popular, trending or buy_again.';
COMMENT ON COLUMN evaluations.lift IS 'The relative gain over that baseline; 0.5 is 50% better. Only for ndcg and recall.';
COMMENT ON COLUMN evaluations.lift_low IS 'The lower end of its 95% confidence interval, paired by user.';
COMMENT ON COLUMN evaluations.lift_high IS 'The upper end of that interval.';
COMMENT ON COLUMN evaluations.summary IS 'The lift as a sentence, on the ndcg row.';
