-- Creates, empty, each internal table of format 1 that a client has dropped, with the columns that the migration reads.

CREATE TABLE IF NOT EXISTS internal.sources (source_key SMALLINT, name VARCHAR, is_crawl BOOLEAN, kind VARCHAR);
CREATE TABLE IF NOT EXISTS internal.cursors (source VARCHAR, topic VARCHAR, name VARCHAR, value VARCHAR);
CREATE TABLE IF NOT EXISTS internal.forgotten (hash VARCHAR);
CREATE TABLE IF NOT EXISTS internal.item_facts (source VARCHAR, item_id VARCHAR, url VARCHAR);
CREATE TABLE IF NOT EXISTS internal.plays (user_id VARCHAR);
CREATE TABLE IF NOT EXISTS internal.play_totals (user_id VARCHAR);
CREATE TABLE IF NOT EXISTS internal.bookmarks (user_id VARCHAR);

CREATE TABLE IF NOT EXISTS internal.users (user_key INTEGER, user_id VARCHAR, item_count INTEGER, norm DOUBLE);
CREATE TABLE IF NOT EXISTS internal.items (
    item_key INTEGER, item_id VARCHAR, title VARCHAR, url VARCHAR, tags VARCHAR[], is_hidden BOOLEAN,
    user_count INTEGER, like_count INTEGER, norm DOUBLE
);
CREATE TABLE IF NOT EXISTS internal.interactions (user_key INTEGER, item_key INTEGER, source_key SMALLINT);
CREATE TABLE IF NOT EXISTS internal.repeats (source_key SMALLINT);
CREATE TABLE IF NOT EXISTS internal.scale (kind VARCHAR, neutral DOUBLE, lowest DOUBLE, highest DOUBLE);

CREATE TABLE IF NOT EXISTS internal.model (
    name VARCHAR, item_model VARCHAR, is_average BOOLEAN, dislikes VARCHAR, lasting DOUBLE, top_n INTEGER,
    settings VARCHAR
);
CREATE TABLE IF NOT EXISTS internal.item_weights (item_key INTEGER, other_key INTEGER, weight DOUBLE);
CREATE TABLE IF NOT EXISTS internal.user_weights (user_key INTEGER);
CREATE TABLE IF NOT EXISTS internal.baselines (item_key INTEGER, baseline DOUBLE);
