-- An item that one of the users in the list $user_keys has, privately or not, with its value as the models use it; null
-- if unrated. $first_key and $last_key bound the list, so that the scan skips the other row groups.

SELECT user_key, item_key, internal.transform_value(kind, value) AS value, occurred_at
FROM internal.interactions, internal.scale
WHERE user_key BETWEEN $first_key AND $last_key AND user_key IN (SELECT unnest($user_keys::INTEGER[]))
ORDER BY user_key, item_key;
