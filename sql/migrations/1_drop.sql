-- Drops the format 1 tables, whose rows have been moved.

DROP TABLE internal.format_1_sources;
DROP TABLE internal.format_1_cursors;
DROP TABLE internal.format_1_plays;
DROP TABLE internal.format_1_play_totals;
DROP TABLE internal.format_1_bookmarks;
DROP TABLE internal.format_1_users;
DROP TABLE internal.format_1_items;
DROP TABLE internal.format_1_interactions;
DROP TABLE internal.format_1_scale;
DROP TABLE internal.format_1_model;
DROP TABLE internal.format_1_item_weights;
DROP TABLE internal.format_1_user_weights;
DROP TABLE internal.format_1_baselines;
DROP TABLE internal.forgotten;
DROP TABLE internal.item_facts;
DROP TABLE internal.repeats;
