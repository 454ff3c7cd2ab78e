-- One row: the number of interactions, and the recall of the last run's user similarities, which is null if exact.

SELECT interactions, user_similarity_recall FROM runs ORDER BY started_at DESC LIMIT 1;
