"""The view item_attributes, which has one typed column for each attribute."""

from pipelines.common.sql import Connection, quote_identifier, quote_literal

COLUMN_EXPRESSIONS = {
    "integer": "number::BIGINT",
    "number": "number",
    "boolean": "number::BOOLEAN",
    "timestamp": "make_timestamp((number * 1e6)::BIGINT)",
    "text": "text",
}
MAX_EXACT_INTEGER = 2**53


def create_attributes_view(connection: Connection) -> None:
    """Create the view item_attributes, whose columns depend on the data."""
    fractional = connection.table("internal.attribute_values").filter(
        f"number != floor(number) OR abs(number) > {MAX_EXACT_INTEGER}"
    )
    fractional_names = {name for (name,) in fractional.project("name").distinct().fetchall()}
    attributes = connection.table("internal.attribute_types").order("position").project("name, type").fetchall()
    columns = ["item_id"]
    for name, attribute_type in attributes:
        column_type = "integer" if attribute_type == "number" and name not in fractional_names else attribute_type
        value = f"CASE WHEN name = {quote_literal(name)} THEN {COLUMN_EXPRESSIONS[column_type]} END"
        columns.append(f"any_value({value}) AS {quote_identifier(name)}")
    comments = {"item_id": "The item."} | {name: "An attribute from the items file or query." for name, _ in attributes}
    connection.execute(
        f"CREATE OR REPLACE VIEW item_attributes AS SELECT {', '.join(columns)} "
        "FROM (SELECT item_key, item_id FROM internal.visible_items) "
        "LEFT JOIN internal.attribute_values USING (item_key) GROUP BY item_id;"
        "COMMENT ON VIEW item_attributes IS 'An item, with one typed column for each attribute that filters can use.';"
        + "".join(
            f"COMMENT ON COLUMN item_attributes.{quote_identifier(name)} IS {quote_literal(comment)};"
            for name, comment in comments.items()
        )
    )
