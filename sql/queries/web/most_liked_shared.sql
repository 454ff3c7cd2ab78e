-- One of the $n shared items that both users like most.
-- Input: the temporary table shared_rows.

SELECT id, name
FROM shared_rows
WHERE name IS NOT NULL
ORDER BY least(value_a, value_b) DESC, id
LIMIT $n;
