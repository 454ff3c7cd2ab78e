-- A run that published, with the size of the dataset then: at most $n of them, evenly spaced, ending with the latest.

SELECT started_at, interactions
FROM run_health
WHERE published
QUALIFY (row_number() OVER (ORDER BY run_id DESC) - 1) % ceil(count(*) OVER () / $n) = 0
ORDER BY run_id;
