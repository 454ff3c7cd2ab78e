-- The tables that the load step computes beside the keyed ones.

CREATE OR REPLACE TABLE bought_together (item_id VARCHAR, rank INTEGER, other_item_id VARCHAR, baskets INTEGER, lift DOUBLE);
COMMENT ON TABLE bought_together IS 'A companion of an item in the same basket.';
COMMENT ON COLUMN bought_together.item_id IS 'The item.';
COMMENT ON COLUMN bought_together.rank IS 'From 1, best first.';
COMMENT ON COLUMN bought_together.other_item_id IS 'Its companion.';
COMMENT ON COLUMN bought_together.baskets IS 'How many baskets hold both.';
COMMENT ON COLUMN bought_together.lift IS 'baskets, divided by the number that chance would give.';

CREATE OR REPLACE TABLE unmatched_items (source VARCHAR, title VARCHAR, year INTEGER);
COMMENT ON TABLE unmatched_items IS 'A row of a personal film export that matched no item.';
COMMENT ON COLUMN unmatched_items.source IS 'The export.';
COMMENT ON COLUMN unmatched_items.title IS 'The title in the export.';
COMMENT ON COLUMN unmatched_items.year IS 'The year in the export, if given.';
