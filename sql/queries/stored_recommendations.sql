-- One of the first $n stored recommendations of $user_id; all of them if $n is null.

SELECT rank, item_id, title, score, model, because, predicted_rating
FROM recommendations
WHERE user_id = $user_id AND rank <= coalesce($n, rank)
ORDER BY rank;
