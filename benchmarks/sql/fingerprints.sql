-- One row is a published table, with a hash of its rows that is independent of their order.

SELECT 'interactions' AS name, sum(hash(t)) AS fingerprint FROM interactions AS t
UNION ALL SELECT 'item_similarities', sum(hash(t)) FROM item_similarities AS t
UNION ALL SELECT 'user_similarities', sum(hash(t)) FROM user_similarities AS t
UNION ALL SELECT 'item_weights', sum(hash(t)) FROM item_weights AS t
UNION ALL SELECT 'recommendations', sum(hash(t)) FROM recommendations AS t;
