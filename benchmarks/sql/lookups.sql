-- Look-ups to time. lookup_samples.sql gives their parameters.

FROM recommendations WHERE user_id = $user;
FROM recommended_items WHERE user_id = $user;
FROM user_history WHERE user_id = $user;
FROM user_activity WHERE user_id = $user;
FROM items WHERE item_id = $item;
FROM item_similarities WHERE item_id = $item;
FROM similar_items WHERE item_id = $item;
FROM interactions WHERE item_id = $item;
FROM user_similarity($user, $other_user);
FROM item_similarity($item, $other_item);
FROM items_like($title);
FROM recommend_for([$item, $other_item]);
FROM why_recommended($user, $recommended);
