-- One of $n recommendations for a new user who gives the items in $item_ids the parallel $ratings, among the items
-- that have all $tags and pass all $filters.

SELECT rank, item_id, title, score, model, because, predicted_rating
FROM recommend_for($item_ids, ratings := $ratings, n := $n, tags := $tags, filters := $filters)
ORDER BY rank;
