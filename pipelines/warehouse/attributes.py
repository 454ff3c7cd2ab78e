"""Stores the item attributes that a source gave, as one row per value."""

import pyarrow as pa

from pipelines.common.sql import Connection, register_tables

NUMBER_EXPRESSIONS = {
    "number": "{column}::DOUBLE",
    "boolean": "{column}::INTEGER",
    "timestamp": "epoch_us({column}::TIMESTAMP) / 1e6",
    "text": "NULL",
}


def store_source_attributes(connection: Connection, source: str, partition: str, attributes: pa.Table) -> None:
    """Append every column of `attributes` after item_id to internal.source_attributes."""
    with register_tables(connection, attribute_rows=attributes):
        for position, column in enumerate(list(attributes.schema)[1:]):
            attribute_type, reference = _classify_type(column.type), f"#{position + 2}"
            connection.execute(
                "INSERT INTO internal.source_attributes "
                "(source, partition, item_id, name, position, type, number, text) "
                f"SELECT ?, ?, #1, ?, ?, ?, {NUMBER_EXPRESSIONS[attribute_type].format(column=reference)}, "
                f"{reference}::VARCHAR FROM attribute_rows",
                [source, partition, column.name, position, attribute_type],
            )


def _classify_type(data_type: pa.DataType) -> str:
    if pa.types.is_boolean(data_type):
        return "boolean"
    if pa.types.is_timestamp(data_type) or pa.types.is_date(data_type):
        return "timestamp"
    is_number = pa.types.is_integer(data_type) or pa.types.is_floating(data_type) or pa.types.is_decimal(data_type)
    return "number" if is_number else "text"
