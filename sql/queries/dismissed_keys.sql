-- A dismissal of a known item by a known user, as their keys.
-- Input: `dismissals`, unqualified so that a temporary table can shadow it.

SELECT user_key, item_key
FROM dismissals
JOIN internal.users USING (user_id)
JOIN internal.items USING (item_id);
