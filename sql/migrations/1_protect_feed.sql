-- Makes the bookmarks of a feed with a key in its address private, and replaces its name, which held that key.
-- Inputs: $old_name and $new_name.

UPDATE internal.bookmarks SET source = $new_name, is_private = true WHERE source = $old_name;
UPDATE internal.sources SET name = $new_name WHERE name = $old_name;
UPDATE internal.partitions SET source = $new_name WHERE source = $old_name;
UPDATE internal.cursors SET source = $new_name WHERE source = $old_name;
