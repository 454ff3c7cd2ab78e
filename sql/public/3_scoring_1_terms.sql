-- The terms of every score. pipelines/models/recommender.py computes the same sums for the stored lists.
-- Inputs: the keyed tables and the model tables. A request is a list of user ids, or else one newcomer, who gives
-- item ids and optional values and has the user_key -1.
-- DuckDB pastes an argument into a macro's text, so arguments are read only where no column is in scope.

-- One row per distinct requested user. Unknown users and the newcomer have negative keys.
CREATE OR REPLACE MACRO internal.resolve_requests(requested_ids) AS TABLE
SELECT coalesce(user_key, -request_index)::INTEGER AS user_key, requested_id, request_index
FROM (
    SELECT requested_id, min(request_index) AS request_index
    FROM (SELECT unnest(id_list) AS requested_id, generate_subscripts(id_list, 1) AS request_index FROM (SELECT requested_ids::VARCHAR[] AS id_list))
    GROUP BY requested_id
)
LEFT JOIN internal.users ON user_id = requested_id;

-- One row per item of a history; `amount` is the transformed value, or null if unrated.
-- A newcomer's item without a value counts as the highest rating, or as one play.
CREATE OR REPLACE MACRO internal.read_histories(requested_ids, liked_ids, liked_values) AS TABLE
WITH requested AS (
    SELECT user_key FROM (SELECT unnest(requested_ids::VARCHAR[]) AS requested_id) JOIN internal.users ON user_id = requested_id
)
SELECT user_key, item_key, internal.transform_value(kind, value) AS amount, occurred_at
FROM internal.interactions SEMI JOIN requested USING (user_key), internal.scale
UNION ALL
SELECT -1, item_key, max(internal.transform_value(kind, coalesce(liked_value, CASE kind WHEN 'counts' THEN 1 ELSE highest END))), NULL
FROM (SELECT unnest(liked_ids::VARCHAR[]) AS liked_id, unnest(liked_values::DOUBLE[]) AS liked_value)
JOIN internal.items ON item_id = liked_id AND NOT is_private, internal.scale
GROUP BY item_key;

-- One row per rated item of a history, with its weight in each profile, as in pipelines/models/history.py.
CREATE OR REPLACE MACRO internal.weigh_histories(requested_ids, liked_ids, liked_values) AS TABLE
WITH aged AS (
    SELECT
        user_key, item_key, weighting,
        amount > neutral AS is_liked,
        CASE
            WHEN weighting = 'average' THEN amount
            WHEN weighting = 'centered' OR kind = 'counts' THEN amount - neutral
            ELSE (greatest((amount - neutral) / CASE WHEN highest > neutral THEN highest - neutral ELSE 1 END, -1) + is_liked::INTEGER) / 2
        END AS preference,
        rank() OVER (PARTITION BY user_key ORDER BY date_trunc('second', occurred_at) DESC NULLS LAST) - 1 AS age
    FROM internal.read_histories(requested_ids, liked_ids, liked_values), internal.scale, internal.model
    WHERE amount IS NOT NULL
),
decayed AS (
    SELECT
        user_key, item_key, weighting, is_liked, preference,
        CASE WHEN weighting = 'profiles' AND age < 30 THEN preference * pow(1 + age / 6, -2) ELSE 0 END AS recent,
        CASE WHEN weighting = 'profiles' AND age < 30 THEN preference * pow(0.4, age) ELSE 0 END AS latest
    FROM aged
)
SELECT
    user_key, item_key, is_liked,
    preference < 0 AS never_adds,
    preference / coalesce(nullif(sqrt(sum(preference ** 2) FILTER (weighting = 'profiles') OVER history), 0), 1) AS long_term,
    recent / coalesce(nullif(sqrt(sum(recent ** 2) OVER history), 0), 1) AS recent,
    latest / coalesce(nullif(sqrt(sum(latest ** 2) OVER history), 0), 1) AS latest
FROM decayed
WINDOW history AS (PARTITION BY user_key);

-- One row per term of a score. `reason_key` is the user's item that it comes from or, under user_knn, the neighbour.
-- `reason_order` breaks a tie between terms, and `weight` is the term's share in an average.
CREATE OR REPLACE MACRO internal.compute_terms(requested_ids, liked_ids, liked_values) AS TABLE
WITH histories AS MATERIALIZED (
    -- Passed through a list, so that the planner expects few rows. It would otherwise hash all of item_weights.
    SELECT unnest(entries, max_depth := 2)
    FROM (SELECT list(entry) AS entries FROM internal.weigh_histories(requested_ids, liked_ids, liked_values) AS entry)
),
item_terms AS (
    SELECT histories.*, other_key, long_term_weight, recent_weight, latest_weight, 0 AS reason_order
    FROM histories JOIN internal.item_weights USING (item_key)
    WHERE user_key < 0 OR (SELECT name = item_model FROM internal.model)
    UNION ALL
    SELECT histories.*, other_key, long_term_weight, recent_weight, latest_weight, 1
    FROM histories JOIN internal.private_weights USING (user_key, item_key)
)
SELECT
    user_key,
    other_key AS item_key,
    item_key AS reason_key,
    reason_order,
    is_liked AS is_credited,
    long_term_weight AS weight,
    -- A dislike never adds to a score.
    least(long_term * long_term_weight + recent * recent_weight + latest * latest_weight, CASE WHEN never_adds THEN 0 END) AS amount
FROM item_terms
UNION ALL
SELECT user_key, item_key, item_key, 2, true, 0, weight
FROM histories JOIN internal.repeat_weights USING (user_key, item_key)
UNION ALL
SELECT
    neighbours.user_key, item_key, other_key, 0, true, weight,
    weight * (internal.transform_value(kind, value) - CASE weighting WHEN 'average' THEN 0 ELSE neutral END)
FROM (FROM internal.user_weights WHERE user_key IN (SELECT user_key FROM histories)) AS neighbours
JOIN internal.interactions AS theirs ON theirs.user_key = other_key AND NOT is_private AND value IS NOT NULL,
    internal.scale, internal.model;

CREATE OR REPLACE VIEW item_weights AS
SELECT
    own.item_id,
    other.item_id AS other_item_id,
    long_term_weight + recent_weight + latest_weight AS weight,
    long_term_weight,
    recent_weight::DOUBLE AS recent_weight,
    latest_weight::DOUBLE AS latest_weight
FROM internal.item_weights AS weights
JOIN internal.visible_items AS own ON own.item_key = weights.item_key
JOIN internal.visible_items AS other ON other.item_key = weights.other_key;
COMMENT ON VIEW item_weights IS 'What having one item adds to another''s score, in the item model in use.';
COMMENT ON COLUMN item_weights.item_id IS 'The item that a user has.';
COMMENT ON COLUMN item_weights.other_item_id IS 'The item scored.';
COMMENT ON COLUMN item_weights.weight IS 'What it adds, for each unit of the first item''s weight in a history without order. The sum of the next three.';
COMMENT ON COLUMN item_weights.long_term_weight IS 'The part that applies to an item of any age.';
COMMENT ON COLUMN item_weights.recent_weight IS 'The part that decays over a user''s last 30 items.';
COMMENT ON COLUMN item_weights.latest_weight IS 'The part that decays over a user''s last few items.';
