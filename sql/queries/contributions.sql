-- One term of the score of $item_id for $user_id, largest first.

SELECT kind, id, because, contribution, score
FROM why_recommended($user_id, $item_id)
ORDER BY contribution DESC, id;
