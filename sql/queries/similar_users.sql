-- One of the $n nearest neighbours of $user_id.

SELECT rank, other_user_id, similarity, overlap, score
FROM user_similarities
WHERE user_id = $user_id AND rank <= $n
ORDER BY rank;
