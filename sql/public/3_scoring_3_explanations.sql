-- One row is a contribution to an item's score for a user.
-- Inputs: the macros of 3_scoring_1_terms.sql, and `dismissals`.

CREATE OR REPLACE MACRO why_recommended(person, wanted_item) AS TABLE
WITH request AS (
    SELECT person::VARCHAR AS requested_id, wanted_item::VARCHAR AS target_id
),
history AS (
    SELECT item_key, amount > neutral AS is_liked FROM internal.read_histories([person], NULL, NULL), internal.scale
),
target AS MATERIALIZED (
    SELECT
        item_key, fallback_score, name, item_model, fallback_model, weighting,
        CASE WHEN (SELECT bool_or(is_liked) FROM history) THEN prior ELSE 0 END AS applied_prior
    FROM request
    JOIN internal.visible_items ON item_id = target_id AND is_available
    JOIN internal.item_scores USING (item_key), internal.model
    WHERE item_key NOT IN (SELECT item_key FROM history, internal.model WHERE (repeats AND is_liked) IS NOT true)
        AND item_id NOT IN (SELECT item_id FROM dismissals JOIN request ON user_id = requested_id)
),
terms AS MATERIALIZED (
    SELECT
        user_key, reason_key, name <> item_model AS is_neighbour,
        amount / CASE weighting WHEN 'average' THEN sum(weight) OVER () ELSE 1 END AS contribution
    FROM internal.compute_terms([person], NULL, NULL) JOIN target USING (item_key)
),
-- A row that fills a short list has the fallback's score, to which no term contributes.
outcome AS MATERIALIZED (
    SELECT
        fallback_model, applied_prior,
        round(coalesce(total, 0) + applied_prior, 12) AS model_score,
        model_score <= 0 AND (weighting <> 'average' OR total IS NULL) AS is_filled,
        CASE WHEN is_filled THEN fallback_score ELSE model_score END AS score
    FROM target, (SELECT sum(contribution) AS total FROM terms)
),
named AS (
    SELECT
        CASE WHEN is_neighbour THEN 'user' WHEN visible.title IS NULL AND own_label.title IS NULL THEN 'other' ELSE 'item' END AS kind,
        CASE kind WHEN 'user' THEN neighbour.user_id WHEN 'item' THEN item.item_id END AS id,
        CASE kind WHEN 'user' THEN neighbour.user_id WHEN 'item' THEN coalesce(own_label.title, visible.title) END AS because,
        contribution
    FROM terms
    LEFT JOIN internal.users AS neighbour ON neighbour.user_key = reason_key
    LEFT JOIN internal.items AS item ON item.item_key = reason_key
    LEFT JOIN internal.visible_items AS visible ON visible.item_key = reason_key
    LEFT JOIN internal.private_labels AS own_label ON own_label.user_key = terms.user_key AND own_label.item_key = reason_key
    WHERE NOT (SELECT is_filled FROM outcome)
    UNION ALL
    SELECT fallback_model, NULL, NULL, CASE WHEN is_filled THEN score ELSE applied_prior END
    FROM outcome
    WHERE is_filled OR applied_prior > 0
)
SELECT kind, id, because, sum(contribution) AS contribution, score
FROM named, outcome
GROUP BY kind, id, because, score
ORDER BY contribution DESC, id;
COMMENT ON MACRO TABLE why_recommended IS 'The contributions that add up to an item''s score for a user. A row''s kind is item (one of theirs), user (a neighbour), trending, popular, or other (all that may not be named). Empty if the item cannot be recommended to them.';
