-- Reporting views of users' histories and recommendations, with no list columns. A view has no viewer, so it reads
-- public rows only.

CREATE OR REPLACE VIEW recommended_items AS
SELECT user_id, rank, item_id, item.title, url, internal.join_tags(tags) AS tags, score, model, because, predicted_rating
FROM recommendations
JOIN internal.visible_items AS item USING (item_id);
COMMENT ON VIEW recommended_items IS 'A row of recommendations, with the item''s link and tags.';
COMMENT ON COLUMN recommended_items.user_id IS 'The user.';
COMMENT ON COLUMN recommended_items.rank IS 'From 1, best first.';
COMMENT ON COLUMN recommended_items.item_id IS 'The item.';
COMMENT ON COLUMN recommended_items.title IS 'Its title.';
COMMENT ON COLUMN recommended_items.url IS 'Its link.';
COMMENT ON COLUMN recommended_items.tags IS 'Its tags, joined by commas.';
COMMENT ON COLUMN recommended_items.score IS 'The model''s score.';
COMMENT ON COLUMN recommended_items.model IS 'As in recommendations: the model that chose it, or popular or trending.';
COMMENT ON COLUMN recommended_items.because IS 'The title of the user''s item with the largest contribution; for user_knn, the neighbour.';
COMMENT ON COLUMN recommended_items.predicted_rating IS 'The predicted rating; null for counts.';

CREATE OR REPLACE VIEW user_history AS
SELECT user_id, item_id, title, url, internal.join_tags(tags) AS tags, value, occurred_at
FROM internal.public_interactions
JOIN internal.users USING (user_key)
JOIN internal.visible_items USING (item_key);
COMMENT ON VIEW user_history IS 'A public interaction with an item that is not hidden, with the item''s title, link and tags.';
COMMENT ON COLUMN user_history.user_id IS 'The user.';
COMMENT ON COLUMN user_history.item_id IS 'The item.';
COMMENT ON COLUMN user_history.title IS 'Its title.';
COMMENT ON COLUMN user_history.url IS 'Its link.';
COMMENT ON COLUMN user_history.tags IS 'Its tags, joined by commas.';
COMMENT ON COLUMN user_history.value IS 'The latest rating, or the summed count; null if seen but unrated.';
COMMENT ON COLUMN user_history.occurred_at IS 'The latest time, if known (UTC).';

CREATE OR REPLACE VIEW user_activity AS
SELECT
    user_id,
    count(item_key) AS item_count,
    count(*) FILTER (value > (SELECT neutral FROM internal.scale)) AS like_count,
    avg(value) AS mean_value,
    min(occurred_at) AS first_at,
    max(occurred_at) AS last_at
FROM internal.users
LEFT JOIN internal.public_interactions USING (user_key)
GROUP BY user_id;
COMMENT ON VIEW user_activity IS 'A user and the totals of their public interactions.';
COMMENT ON COLUMN user_activity.user_id IS 'The user.';
COMMENT ON COLUMN user_activity.item_count IS 'The number of interactions.';
COMMENT ON COLUMN user_activity.like_count IS 'The number of those with a value above neutral.';
COMMENT ON COLUMN user_activity.mean_value IS 'Their mean rating or count.';
COMMENT ON COLUMN user_activity.first_at IS 'Their earliest occurred_at (UTC).';
COMMENT ON COLUMN user_activity.last_at IS 'Their latest occurred_at (UTC).';

CREATE OR REPLACE VIEW daily_activity AS
SELECT occurred_at::DATE AS day, count(*) AS interaction_count, avg(value) AS mean_value
FROM internal.public_interactions
WHERE occurred_at IS NOT NULL
GROUP BY day;
COMMENT ON VIEW daily_activity IS 'A day with public interactions. An interaction counts once, on its latest date, and not at all if undated.';
COMMENT ON COLUMN daily_activity.day IS 'The day (UTC).';
COMMENT ON COLUMN daily_activity.interaction_count IS 'The number of interactions on that day.';
COMMENT ON COLUMN daily_activity.mean_value IS 'Their mean rating or count.';

CREATE OR REPLACE VIEW monthly_activity AS
SELECT date_trunc('month', occurred_at)::DATE AS month, count(*) AS interaction_count, count(DISTINCT user_key) AS user_count
FROM internal.public_interactions
WHERE occurred_at IS NOT NULL
GROUP BY month;
COMMENT ON VIEW monthly_activity IS 'A month with interactions, counted as in daily_activity.';
COMMENT ON COLUMN monthly_activity.month IS 'Its first day (UTC).';
COMMENT ON COLUMN monthly_activity.interaction_count IS 'The number of interactions in that month.';
COMMENT ON COLUMN monthly_activity.user_count IS 'The number of distinct users among them.';

CREATE OR REPLACE VIEW coverage AS
WITH recommended AS (
    SELECT
        count(DISTINCT user_id) FILTER (model NOT IN ('popular', 'trending')) AS personalised_users,
        count(DISTINCT item_id) AS recommended_items,
        avg((model IN ('popular', 'trending'))::INTEGER) AS popular_share
    FROM recommendations
),
totals AS (
    SELECT (SELECT count(*) FROM internal.users) AS user_count, (SELECT count(*) FROM internal.visible_items) AS item_count
)
SELECT
    user_count, personalised_users, personalised_users / nullif(user_count, 0) AS user_coverage,
    item_count, recommended_items, recommended_items / nullif(item_count, 0) AS item_coverage,
    popular_share
FROM totals, recommended;
COMMENT ON VIEW coverage IS 'One row: the shares of users and items that the stored recommendations cover.';
COMMENT ON COLUMN coverage.user_count IS 'The number of users.';
COMMENT ON COLUMN coverage.personalised_users IS 'The number of users with a recommendation from a model other than popular and trending.';
COMMENT ON COLUMN coverage.user_coverage IS 'personalised_users / user_count.';
COMMENT ON COLUMN coverage.item_count IS 'The number of items that are neither private nor hidden.';
COMMENT ON COLUMN coverage.recommended_items IS 'The number of distinct items in recommendations.';
COMMENT ON COLUMN coverage.item_coverage IS 'recommended_items / item_count.';
COMMENT ON COLUMN coverage.popular_share IS 'The fraction of recommendations that come from the popular or trending model.';
