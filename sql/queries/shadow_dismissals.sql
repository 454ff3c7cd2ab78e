-- Copies the dismissals of the users in $user_ids to a temporary table, which shadows the published one.

CREATE TEMP TABLE dismissals AS
SELECT user_id, item_id, dismissed_at
FROM dismissals
WHERE user_id IN (SELECT unnest($user_ids::VARCHAR[]));
