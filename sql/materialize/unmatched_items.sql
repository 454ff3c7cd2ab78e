-- One row is a film of a personal export that matched no item.
-- Inputs: the Arrow table unmatched_rows(source, title, year).

INSERT INTO unmatched_items (source, title, year)
SELECT source, title, year FROM unmatched_rows ORDER BY title, year;
