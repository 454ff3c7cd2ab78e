-- One of the first $n users. Shorter ids come first, so that numbers are in numeric order.

SELECT user_id
FROM users
ORDER BY length(user_id), user_id
LIMIT $n;
