-- An input row of a merged interaction, in key order. A private row of a pair that is also public is left out.
-- Input: $private_key, the partition key of a private bookmark.

SELECT user_key, item_key, value, occurred_at
FROM internal.events
WHERE partition_key != $private_key
ORDER BY user_key, item_key, occurred_at NULLS FIRST, partition_key, position;
