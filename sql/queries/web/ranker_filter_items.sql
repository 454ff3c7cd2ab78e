-- An item that passes the filter $text. An invalid filter raises an error.

SELECT item_key
FROM internal.filter_items([$text]);
