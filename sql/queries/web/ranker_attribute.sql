-- An item that has a value of the attribute $name, which is a number, a boolean or a time.

SELECT item_key, number
FROM internal.attribute_values
WHERE name = $name;
