-- A partition, and the number of interaction rows that it gave.

SELECT partition_key, count(*) AS row_count
FROM (SELECT partition_key FROM internal.interactions UNION ALL SELECT partition_key FROM internal.events)
GROUP BY partition_key;
