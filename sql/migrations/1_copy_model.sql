-- Moves the fitted model from the format 1 tables into the current ones.
-- A learned model keeps its rule for histories in selection_state, for 1_weigh_histories.sql.

INSERT INTO internal.model BY NAME
SELECT
    name, item_model, top_n,
    'popular' AS fallback_model,
    CASE WHEN is_average THEN 'average' WHEN dislikes IS NULL THEN 'centered' ELSE 'format_1' END AS weighting,
    dislikes || ' ' || lasting AS selection_state,
    false AS repeats,
    0 AS max_per_reason
FROM internal.format_1_model;

INSERT INTO internal.item_weights BY NAME
SELECT item_key, other_key, weight AS long_term_weight FROM internal.format_1_item_weights ORDER BY item_key;

INSERT INTO internal.user_weights BY NAME FROM internal.format_1_user_weights;

INSERT INTO internal.item_scores BY NAME
SELECT
    item_key, baseline,
    0 AS prior,
    like_count / (SELECT greatest(count(*), 1) FROM internal.users) AS fallback_score,
    row_number() OVER (ORDER BY like_count DESC, item_key) - 1 AS fallback_rank
FROM internal.items
LEFT JOIN internal.format_1_baselines USING (item_key)
ORDER BY item_key;
