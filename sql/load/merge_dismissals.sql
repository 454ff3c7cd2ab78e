-- Applies pending changes to `dismissals`. Repeating it changes nothing.
-- Inputs: the parallel lists $user_ids, $item_ids and $times. A null time undoes the dismissal.

DELETE FROM dismissals
USING (SELECT unnest($user_ids::VARCHAR[]) AS user_id, unnest($item_ids::VARCHAR[]) AS item_id) AS changes
WHERE dismissals.user_id = changes.user_id AND dismissals.item_id = changes.item_id;

INSERT INTO dismissals (user_id, item_id, dismissed_at)
SELECT user_id, item_id, dismissed_at
FROM (
    SELECT
        unnest($user_ids::VARCHAR[]) AS user_id,
        unnest($item_ids::VARCHAR[]) AS item_id,
        unnest($times::TIMESTAMP[]) AS dismissed_at
)
WHERE dismissed_at IS NOT NULL;
