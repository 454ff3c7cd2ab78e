-- An interaction row that one of the partitions in $partition_keys gave when it was last read.
-- The rows of one pair keep their order.

SELECT user_key, item_key, value, occurred_at, partition_key
FROM internal.interactions
WHERE partition_key IN (SELECT unnest($partition_keys))
UNION ALL (
    SELECT user_key, item_key, value, occurred_at, partition_key
    FROM internal.events
    WHERE partition_key IN (SELECT unnest($partition_keys))
    ORDER BY position
);
