-- Renames the format 1 tables whose columns have changed, and drops its internal views and macros.

ALTER TABLE internal.sources RENAME TO format_1_sources;
ALTER TABLE internal.cursors RENAME TO format_1_cursors;
ALTER TABLE internal.plays RENAME TO format_1_plays;
ALTER TABLE internal.play_totals RENAME TO format_1_play_totals;
ALTER TABLE internal.bookmarks RENAME TO format_1_bookmarks;
ALTER TABLE internal.users RENAME TO format_1_users;
ALTER TABLE internal.items RENAME TO format_1_items;
ALTER TABLE internal.interactions RENAME TO format_1_interactions;
ALTER TABLE internal.scale RENAME TO format_1_scale;
ALTER TABLE internal.model RENAME TO format_1_model;
ALTER TABLE internal.item_weights RENAME TO format_1_item_weights;
ALTER TABLE internal.user_weights RENAME TO format_1_user_weights;
ALTER TABLE internal.baselines RENAME TO format_1_baselines;

ALTER TABLE IF EXISTS runs ADD COLUMN user_similarity_recall DOUBLE;
ALTER TABLE IF EXISTS runs ADD COLUMN exports MAP(VARCHAR, VARCHAR) DEFAULT MAP {};
ALTER TABLE IF EXISTS runs ADD COLUMN export_errors MAP(VARCHAR, VARCHAR) DEFAULT MAP {};
ALTER TABLE IF EXISTS evaluations ADD COLUMN is_published BOOLEAN;
ALTER TABLE IF EXISTS evaluations ADD COLUMN cutoff_at TIMESTAMP;
ALTER TABLE IF EXISTS evaluations ADD COLUMN user_count INTEGER;
ALTER TABLE IF EXISTS evaluations ADD COLUMN baseline VARCHAR;
ALTER TABLE IF EXISTS evaluations ADD COLUMN lift DOUBLE;
ALTER TABLE IF EXISTS evaluations ADD COLUMN lift_low DOUBLE;
ALTER TABLE IF EXISTS evaluations ADD COLUMN lift_high DOUBLE;
ALTER TABLE IF EXISTS evaluations ADD COLUMN summary VARCHAR;

DROP VIEW IF EXISTS internal.listed_items;
DROP MACRO IF EXISTS internal.folded;
DROP MACRO IF EXISTS internal.joined;
DROP MACRO IF EXISTS internal.plain;
DROP MACRO IF EXISTS internal.spellings;
DROP MACRO IF EXISTS internal.strength;
DROP MACRO IF EXISTS internal.wording;
DROP MACRO TABLE IF EXISTS internal.history;
DROP MACRO TABLE IF EXISTS internal.item_called;
DROP MACRO TABLE IF EXISTS internal.items_of;
DROP MACRO TABLE IF EXISTS internal.matches;
DROP MACRO TABLE IF EXISTS internal.measures;
DROP MACRO TABLE IF EXISTS internal.predicted_ratings;
DROP MACRO TABLE IF EXISTS internal.ranked;
DROP MACRO TABLE IF EXISTS internal.terms;
DROP MACRO TABLE IF EXISTS internal.user_called;
DROP MACRO TABLE IF EXISTS internal.users_of;
DROP MACRO TABLE IF EXISTS internal.weighed_history;
