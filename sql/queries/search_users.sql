-- One of the first $n users whose id contains $text, ignoring case and accents. The shortest ids come first.

SELECT user_id
FROM internal.users
WHERE contains(strip_accents(lower(user_id)), strip_accents(lower($text)))
ORDER BY length(user_id), user_id
LIMIT $n;
