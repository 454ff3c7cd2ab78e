-- Stores each user with their counts and norms.
-- Input: user_totals (user_key, user_id, and rated_count, row_count and sum_of_squares as public_* and private_*).

INSERT INTO internal.users BY NAME
SELECT
    user_key,
    user_id,
    public_row_count + private_row_count AS item_count,
    public_rated_count + private_rated_count AS rated_count,
    sqrt(public_sum_of_squares + private_sum_of_squares) AS norm,
    public_rated_count AS public_item_count,
    sqrt(public_sum_of_squares) AS public_norm
FROM user_totals;
