-- One row is a measurement of a model, beside the baselines of its split. Input: evaluations.

CREATE OR REPLACE VIEW model_quality AS
SELECT
    run_id, measured.measured_at, split, metric, measured.model, measured.value, measured.low, measured.high,
    popular.value AS popular_value,
    measured.value / nullif(popular.value, 0) AS times_popular,
    measured.is_published, measured.cutoff_at, measured.user_count, measured.baseline,
    measured.lift, measured.lift_low, measured.lift_high, measured.summary
FROM evaluations AS measured
LEFT JOIN (FROM evaluations WHERE model = 'popular') AS popular USING (run_id, split, metric);
COMMENT ON VIEW model_quality IS 'A row of evaluations, beside the popular model and the best baseline on the same split.';
COMMENT ON COLUMN model_quality.run_id IS 'The run that measured it.';
COMMENT ON COLUMN model_quality.measured_at IS 'When that run started (UTC).';
COMMENT ON COLUMN model_quality.split IS 'Which rows were held out.';
COMMENT ON COLUMN model_quality.metric IS 'What was measured.';
COMMENT ON COLUMN model_quality.model IS 'The model measured.';
COMMENT ON COLUMN model_quality.value IS 'The figure.';
COMMENT ON COLUMN model_quality.low IS 'The lower end of its 95% confidence interval.';
COMMENT ON COLUMN model_quality.high IS 'The upper end of its 95% confidence interval.';
COMMENT ON COLUMN model_quality.popular_value IS 'The same figure for the popular model.';
COMMENT ON COLUMN model_quality.times_popular IS 'value / popular_value.';
COMMENT ON COLUMN model_quality.is_published IS 'Whether it is the model that the run published.';
COMMENT ON COLUMN model_quality.cutoff_at IS 'The time after which rows were held out (UTC); null unless the split is by date.';
COMMENT ON COLUMN model_quality.user_count IS 'How many users were measured.';
COMMENT ON COLUMN model_quality.baseline IS 'The baseline with the highest NDCG on the same split: popular, trending or buy_again.';
COMMENT ON COLUMN model_quality.lift IS 'The relative gain over that baseline; 0.5 is 50% better. Only for ndcg and recall.';
COMMENT ON COLUMN model_quality.lift_low IS 'The lower end of its 95% confidence interval, paired by user.';
COMMENT ON COLUMN model_quality.lift_high IS 'The upper end of that interval.';
COMMENT ON COLUMN model_quality.summary IS 'The lift as a sentence, on the ndcg row.';
