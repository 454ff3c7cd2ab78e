-- One row per month, with the number of public interactions dated in it.

SELECT date_trunc('month', day)::DATE AS month, sum(interaction_count)::BIGINT AS interaction_count
FROM daily_activity
GROUP BY month
ORDER BY month;
