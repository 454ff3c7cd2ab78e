-- One of $n recommendations for $user_id, scored now among the items that have all $tags and pass all $filters.

SELECT rank, item_id, title, score, model, because, predicted_rating
FROM recommend_to($user_id, n := $n, tags := $tags, filters := $filters)
ORDER BY rank;
