-- A private item of the user $user_key, with the title that they gave it.

SELECT item_key, title
FROM internal.private_labels
WHERE user_key = $user_key;
