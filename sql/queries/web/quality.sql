-- A model's NDCG on one split of one run, oldest first and then best first, with that run's size and published model.

SELECT
    run_id, measured_at, split, metric, quality.model, value, low, high, is_published, baseline, lift, summary,
    runs.interactions AS interaction_count, runs.model AS run_model
FROM model_quality AS quality
LEFT JOIN runs USING (run_id)
WHERE metric LIKE 'ndcg%'
ORDER BY measured_at, split, value DESC, quality.model;
