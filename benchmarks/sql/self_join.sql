-- One row is one of the $k nearest to a selected row. DuckDB omits the sums of the other $measure.
-- Inputs: entries(row, col, value), selected_rows(row).

WITH scored_pairs AS (
    SELECT
        a.row, b.row AS other,
        CASE $measure
            WHEN 'pearson' THEN corr(a.value, b.value)
            WHEN 'euclidean' THEN 1 / (1 + sqrt(sum((a.value - b.value) * (a.value - b.value))))
        END AS score
    FROM entries AS a
    JOIN entries AS b ON a.col = b.col
    WHERE a.row IN (FROM selected_rows)
    GROUP BY a.row, b.row
)
SELECT row, unnest(max_by({'other': other, 'score': score}, score, $k), recursive := true)
FROM scored_pairs
WHERE score > 0 AND isfinite(score)
GROUP BY row;
