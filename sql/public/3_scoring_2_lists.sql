-- One row is a recommendation that is scored on demand, in the order of the stored lists.
-- Inputs: the macros of 3_scoring_1_terms.sql; internal.filter_items; and `dismissals`, unqualified so that a
-- temporary table can shadow it.

-- One row per item that may be listed, given lists of tags and filters that must all hold.
CREATE OR REPLACE MACRO internal.list_candidates(required_tags, filter_texts) AS TABLE
WITH required AS (
    SELECT list(lower(required_tag)) AS tag_list
    FROM (SELECT unnest(required_tags::VARCHAR[]) AS required_tag)
    WHERE required_tag <> ''
)
SELECT item_key, prior, fallback_score, fallback_rank
FROM internal.filter_items(filter_texts)
JOIN internal.visible_items AS item USING (item_key)
JOIN internal.item_scores USING (item_key), required
WHERE is_available AND CASE
    WHEN tag_list IS NULL THEN true
    ELSE list_has_all(string_split(lower(array_to_string(item.tags, chr(31))), chr(31)), tag_list)
END;

-- Filters, then ranks, then fills from the fallback list, then demotes repeated reasons within each 60 rows.
-- Few CTEs are MATERIALIZED, because each one doubles the planning time of DuckDB 1.1.
CREATE OR REPLACE MACRO internal.rank_items(requested_ids, liked_ids, liked_values, list_length, required_tags, filter_texts) AS TABLE
WITH options AS (
    SELECT
        model.* EXCLUDE (training_hash, selection_state), neutral, lowest, highest,
        coalesce(requested_length, top_n) AS row_limit,
        CASE WHEN max_per_reason > 0 THEN (row_limit + 59) // 60 * 60 ELSE row_limit END AS depth
    FROM (SELECT list_length::BIGINT AS requested_length), internal.model, internal.scale
),
requests AS (
    FROM internal.resolve_requests(requested_ids)
),
histories AS MATERIALIZED (
    FROM internal.read_histories(requested_ids, liked_ids, liked_values)
),
candidates AS MATERIALIZED (
    SELECT
        *,
        row_number() OVER (ORDER BY fallback_rank) AS fill_index,
        row_number() OVER (ORDER BY round(prior, 12) DESC, fallback_rank) AS prior_index
    FROM internal.list_candidates(required_tags, filter_texts)
),
exclusions AS (
    SELECT user_key, item_key FROM histories, options WHERE (repeats AND user_key >= 0 AND amount > neutral) IS NOT true
    UNION ALL
    SELECT user_key, item_key FROM requests JOIN dismissals ON user_id = requested_id JOIN internal.items USING (item_id)
),
sums AS MATERIALIZED (
    SELECT
        user_key, item_key, sum(amount) AS total, sum(weight) AS weight_sum,
        -- The factor, within 1e-8 of 1, gives a tie to the lowest reason. Comparing structs instead is much slower.
        arg_max(reason_key, CASE WHEN is_credited AND amount > 0 THEN amount * (1 - (reason_order * 8388608 + reason_key) * 4.5e-16) END) AS largest_key
    FROM internal.compute_terms(requested_ids, liked_ids, liked_values)
    GROUP BY user_key, item_key
),
-- An item without terms can be listed only if it is among the first `reach` by prior, or in the fallback list.
user_totals AS (
    SELECT user_key, sum(liked) AS liked_count, sum(used) AS reach
    FROM (
        SELECT user_key, 0 AS liked, depth AS used FROM requests, options
        UNION ALL SELECT user_key, (amount > neutral)::INTEGER, 0 FROM histories, options
        UNION ALL SELECT user_key, 0, 1 FROM exclusions
        UNION ALL SELECT user_key, 0, 1 FROM sums, options WHERE total <= 0 OR weighting = 'average'
    )
    GROUP BY user_key
),
pool AS (
    FROM sums
    UNION ALL BY NAME
    SELECT user_key, item_key
    FROM user_totals
    JOIN (FROM candidates WHERE least(fill_index, prior_index) <= (SELECT max(reach) FROM user_totals))
        ON CASE WHEN liked_count > 0 THEN prior_index ELSE fill_index END <= reach
    ANTI JOIN sums USING (user_key, item_key)
),
scored AS (
    SELECT
        user_key, item_key, largest_key, liked_count, fallback_score, fallback_rank, depth,
        CASE WHEN liked_count > 0 THEN prior ELSE 0 END AS applied_prior,
        round(CASE weighting WHEN 'average' THEN total / weight_sum ELSE coalesce(total, 0) + applied_prior END, 12) AS model_score,
        coalesce(model_score > 0 OR (weighting = 'average' AND total IS NOT NULL), false) AS is_scored,
        NOT is_scored OR (applied_prior > 0 AND applied_prior >= coalesce(total, 0)) AS is_fallback
    FROM pool
    ANTI JOIN exclusions USING (user_key, item_key)
    JOIN candidates USING (item_key)
    JOIN user_totals USING (user_key), options
),
selected AS (
    SELECT
        user_key, item_key, liked_count, is_scored, is_fallback,
        CASE WHEN NOT is_fallback THEN largest_key END AS reason_key,
        CASE WHEN is_scored THEN model_score ELSE fallback_score END AS score,
        -- An item with a negative score fills a list last.
        row_number() OVER (
            PARTITION BY user_key
            ORDER BY CASE WHEN is_scored THEN model_score END DESC NULLS LAST, coalesce(model_score < 0, false), fallback_rank
        ) AS score_rank
    FROM scored
    QUALIFY score_rank <= depth
),
tiered AS (
    SELECT
        user_key, item_key, score, score_rank, is_scored, is_fallback, reason_key, row_limit,
        (score_rank - 1) // 60 AS window_index,
        CASE
            WHEN max_per_reason = 0 OR liked_count < 2 OR reason_key IS NULL THEN 0
            ELSE (row_number() OVER (PARTITION BY user_key, (score_rank - 1) // 60, reason_key ORDER BY score_rank) - 1) // max_per_reason
        END AS tier
    FROM selected, options
),
ranked AS (
    SELECT
        user_key, item_key, score, is_fallback, reason_key,
        row_number() OVER (PARTITION BY user_key ORDER BY window_index, NOT is_scored, tier, score_rank)::INTEGER AS rank
    FROM tiered
    QUALIFY rank <= row_limit
),
-- The predicted rating, as in pipelines/kernels/ratings.py. Counts have no baselines.
excesses AS (
    SELECT user_key, item_id AS other_item_id, amount - baseline AS excess
    FROM histories JOIN internal.item_scores USING (item_key) JOIN internal.items USING (item_key)
    WHERE excess IS NOT NULL
),
biases AS (
    SELECT user_key, sum(excess) / (count(*) + 5) AS bias FROM excesses GROUP BY user_key
),
listed AS MATERIALIZED (
    SELECT ranked.*, item_id, title, baseline
    FROM ranked JOIN internal.items USING (item_key) JOIN internal.item_scores USING (item_key)
),
neighbours AS (
    SELECT item_id, other_item_id, (score / max(score) OVER (PARTITION BY item_id)) ** 2 AS weight
    FROM item_similarities
    WHERE score > 0 AND item_id IN (SELECT item_id FROM listed WHERE baseline IS NOT NULL)
),
residuals AS (
    SELECT user_key, item_id, sum(weight * excess) AS excess_sum, sum(weight) AS weight_sum
    FROM listed JOIN neighbours USING (item_id) JOIN excesses USING (user_key, other_item_id)
    GROUP BY user_key, item_id
)
SELECT
    requested_id AS user_id,
    rank,
    listed.item_id,
    listed.title,
    score,
    CASE WHEN is_fallback THEN fallback_model WHEN listed.user_key < 0 THEN item_model ELSE name END AS model,
    CASE
        WHEN listed.user_key >= 0 AND name <> item_model THEN neighbour.user_id
        ELSE coalesce(own_label.title, reason.title)
    END AS because,
    CASE WHEN baseline IS NOT NULL THEN least(greatest(
        baseline + coalesce(bias, 0) + coalesce((excess_sum - weight_sum * bias) / (weight_sum + 1.5), 0), lowest
    ), highest) END AS predicted_rating
FROM listed
JOIN requests ON requests.user_key = listed.user_key
LEFT JOIN biases ON biases.user_key = listed.user_key
LEFT JOIN residuals ON residuals.user_key = listed.user_key AND residuals.item_id = listed.item_id
LEFT JOIN internal.visible_items AS reason ON reason.item_key = reason_key
LEFT JOIN internal.private_labels AS own_label ON own_label.user_key = listed.user_key AND own_label.item_key = reason_key
LEFT JOIN internal.users AS neighbour ON neighbour.user_key = reason_key, options
ORDER BY request_index, rank;

CREATE OR REPLACE MACRO recommend_for(item_ids, ratings := NULL, n := NULL, tag := NULL, tags := NULL, filters := NULL) AS TABLE
SELECT * EXCLUDE (user_id)
FROM internal.rank_items([NULL], item_ids, ratings, n, list_append(coalesce(tags::VARCHAR[], []), tag::VARCHAR), filters);
COMMENT ON MACRO TABLE recommend_for IS 'Recommendations for a newcomer who likes these items, or rates them so. All of tag, tags and filters must hold.';

CREATE OR REPLACE MACRO recommend_to(person, n := NULL, tag := NULL, tags := NULL, filters := NULL) AS TABLE
SELECT * EXCLUDE (user_id)
FROM internal.rank_items([person], NULL, NULL, n, list_append(coalesce(tags::VARCHAR[], []), tag::VARCHAR), filters);
COMMENT ON MACRO TABLE recommend_to IS 'A user''s recommendations, at any length; the popular or trending list if unknown. All of tag, tags and filters must hold.';

CREATE OR REPLACE MACRO recommend_to_users(user_ids, n := NULL, tags := NULL, filters := NULL) AS TABLE
FROM internal.rank_items(user_ids, NULL, NULL, n, tags, filters);
COMMENT ON MACRO TABLE recommend_to_users IS 'The rows of recommend_to for each of a list of users, with their user_id. Time and memory grow with the number of users; for thousands, read recommendations or use the Python API.';
