-- The fitted model, which each run that publishes rebuilds. Naming a large table's compression saves trying them all.

CREATE OR REPLACE TABLE internal.item_weights (
    item_key INTEGER USING COMPRESSION rle,
    other_key INTEGER USING COMPRESSION bitpacking,
    long_term_weight DOUBLE USING COMPRESSION uncompressed,
    recent_weight FLOAT USING COMPRESSION uncompressed DEFAULT 0,
    latest_weight FLOAT USING COMPRESSION uncompressed DEFAULT 0
);
COMMENT ON TABLE internal.item_weights IS 'What having one item adds to the score of another.';
COMMENT ON COLUMN internal.item_weights.item_key IS 'The item that a user has.';
COMMENT ON COLUMN internal.item_weights.other_key IS 'The item scored.';
COMMENT ON COLUMN internal.item_weights.long_term_weight IS 'What it adds per unit of the long-term history profile.';
COMMENT ON COLUMN internal.item_weights.recent_weight IS 'What it adds per unit of the recent profile.';
COMMENT ON COLUMN internal.item_weights.latest_weight IS 'What it adds per unit of the latest profile.';

CREATE OR REPLACE TABLE internal.private_weights (
    user_key INTEGER, item_key INTEGER, other_key INTEGER,
    long_term_weight DOUBLE, recent_weight FLOAT DEFAULT 0, latest_weight FLOAT DEFAULT 0
);
COMMENT ON TABLE internal.private_weights IS 'An item weight that comes from one user''s text for a private item, and applies only to that user.';
COMMENT ON COLUMN internal.private_weights.user_key IS 'The user.';
COMMENT ON COLUMN internal.private_weights.item_key IS 'Their private item.';
COMMENT ON COLUMN internal.private_weights.other_key IS 'The item scored.';
COMMENT ON COLUMN internal.private_weights.long_term_weight IS 'As in internal.item_weights.';
COMMENT ON COLUMN internal.private_weights.recent_weight IS 'As in internal.item_weights.';
COMMENT ON COLUMN internal.private_weights.latest_weight IS 'As in internal.item_weights.';

CREATE OR REPLACE TABLE internal.repeat_weights (user_key INTEGER, item_key INTEGER, weight DOUBLE);
COMMENT ON TABLE internal.repeat_weights IS 'What having an item adds to its own score for a user. Empty unless repeats is set.';
COMMENT ON COLUMN internal.repeat_weights.user_key IS 'The user.';
COMMENT ON COLUMN internal.repeat_weights.item_key IS 'Their item.';
COMMENT ON COLUMN internal.repeat_weights.weight IS 'What it adds.';

CREATE OR REPLACE TABLE internal.user_weights (user_key INTEGER, other_key INTEGER, weight DOUBLE);
COMMENT ON TABLE internal.user_weights IS 'How much a neighbour counts for a user. Empty unless the model is user_knn.';
COMMENT ON COLUMN internal.user_weights.user_key IS 'The user.';
COMMENT ON COLUMN internal.user_weights.other_key IS 'Their neighbour.';
COMMENT ON COLUMN internal.user_weights.weight IS 'The score of the pair.';

CREATE OR REPLACE TABLE internal.item_scores (
    item_key INTEGER, prior DOUBLE, fallback_score DOUBLE, fallback_rank INTEGER, baseline DOUBLE
);
COMMENT ON TABLE internal.item_scores IS 'The terms of an item that depend on no user.';
COMMENT ON COLUMN internal.item_scores.item_key IS 'The item.';
COMMENT ON COLUMN internal.item_scores.prior IS 'What trends add to its score for a user who likes something.';
COMMENT ON COLUMN internal.item_scores.fallback_score IS 'Its score where it fills a short list.';
COMMENT ON COLUMN internal.item_scores.fallback_rank IS 'From 0: the order in which items fill a list and win a tie.';
COMMENT ON COLUMN internal.item_scores.baseline IS 'The rating that a user with no bias would give it; null for counts.';

CREATE OR REPLACE TABLE internal.model (
    name VARCHAR,
    item_model VARCHAR,
    fallback_model VARCHAR,
    weighting VARCHAR,
    repeats BOOLEAN,
    max_per_reason INTEGER,
    top_n INTEGER,
    training_hash VARCHAR,
    selection_state VARCHAR
);
COMMENT ON TABLE internal.model IS 'One row: the model in use.';
COMMENT ON COLUMN internal.model.name IS 'The model behind recommendations.';
COMMENT ON COLUMN internal.model.item_model IS 'The model behind item_weights, which serves newcomers.';
COMMENT ON COLUMN internal.model.fallback_model IS 'The model that fills short lists: popular or trending.';
COMMENT ON COLUMN internal.model.weighting IS 'How a history is weighed: centered, average or profiles; format_1 until a migrated file is run.';
COMMENT ON COLUMN internal.model.repeats IS 'Whether a liked item may be recommended again.';
COMMENT ON COLUMN internal.model.max_per_reason IS 'How many rows may share a reason before the rest are demoted; 0 for no limit.';
COMMENT ON COLUMN internal.model.top_n IS 'The length of a list.';
COMMENT ON COLUMN internal.model.training_hash IS 'A hash of all that it was fitted from; null if it is never reused.';
COMMENT ON COLUMN internal.model.selection_state IS 'The learned blend weights and the data that they were learned on, as JSON.';
