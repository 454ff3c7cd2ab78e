-- A point of the scatter plot: a pair of values and what has it. The $n largest, each with the line that fits all.
-- Input: the temporary table shared_rows.

WITH fitted_line AS (
    SELECT regr_slope(y, x) AS slope, regr_intercept(y, x) AS intercept FROM shared_rows
),
points AS (
    SELECT value_a, value_b, x, y, count(*) AS size, min(name, 3) AS names
    FROM shared_rows
    WHERE name IS NOT NULL
    GROUP BY value_a, value_b, x, y
)
SELECT value_a, value_b, x, y, size, names, slope, intercept
FROM points, fitted_line
ORDER BY size DESC, x + y DESC, x
LIMIT $n;
