-- An item, in key order. It includes those that a catalogue or a guest's basket lists but that no user has.
-- Inputs: distinct_ids (id), of the interactions; item_descriptions.

SELECT id FROM distinct_ids
UNION SELECT item_id FROM item_descriptions WHERE is_catalogue
UNION SELECT item_id FROM internal.baskets
ORDER BY id;
