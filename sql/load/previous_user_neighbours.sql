-- One row is a published or spare neighbour of a current user, by current keys.
-- Inputs: the Arrow table current_users(user_key, user_id); $removed_key, for a neighbour who is no longer a user.

SELECT users.user_key, rank, coalesce(neighbours.user_key, $removed_key)::INTEGER AS other_user_key, score, overlap
FROM (FROM user_similarities UNION ALL BY NAME FROM internal.spare_user_neighbours)
JOIN current_users AS users USING (user_id)
LEFT JOIN current_users AS neighbours ON neighbours.user_id = other_user_id;
