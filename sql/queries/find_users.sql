-- One user whose id equals $user_id, ignoring case.

SELECT user_id
FROM internal.users
WHERE lower(user_id) = lower($user_id);
