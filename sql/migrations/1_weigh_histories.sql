-- Replaces internal.weigh_histories with the rule that format 1 models were fitted for, so that on-demand lists equal
-- the stored ones. The next run that publishes restores the macro. One row is a rated item of a history.

CREATE OR REPLACE MACRO internal.weigh_histories(requested_ids, liked_ids, liked_values) AS TABLE
WITH aged AS (
    SELECT
        user_key, item_key, amount, neutral, kind, weighting,
        split_part(selection_state, ' ', 1) AS dislikes,
        coalesce(split_part(selection_state, ' ', 2)::DOUBLE, 1) AS min_weight,
        amount > neutral AS is_liked,
        greatest((amount - neutral) / CASE WHEN highest > neutral THEN highest - neutral ELSE 1 END, -1) AS rating,
        rank() OVER (PARTITION BY user_key ORDER BY date_trunc('second', occurred_at) DESC NULLS LAST) - 1
            + (count(*) OVER (PARTITION BY user_key, date_trunc('second', occurred_at)) - 1) / 2 AS age
    FROM internal.read_histories(requested_ids, liked_ids, liked_values), internal.scale, internal.model
    WHERE amount IS NOT NULL
)
SELECT
    user_key, item_key, is_liked,
    CASE
        WHEN weighting = 'average' THEN amount
        WHEN weighting = 'centered' OR kind = 'counts' THEN amount - neutral
        WHEN is_liked THEN (1 + rating) / 2
        WHEN dislikes = 'against' OR user_key < 0 THEN rating / 2
        WHEN dislikes = 'watched' THEN (1 + rating) / 2
        ELSE 0
    END * (min_weight + (1 - min_weight) / (1 + age / 6) ** 2) AS long_term,
    0 AS recent,
    0 AS latest,
    user_key < 0 AND long_term < 0 AS never_adds
FROM aged;
