"""A three-way merge of the tables that both a run and a client may write to, such as `dismissals`."""

import pyarrow as pa

from pipelines.common.sql import Connection, quote_identifier, register_tables
from pipelines.warehouse.schema import EDITABLE_TABLES

RowHashes = dict[str, pa.Table]  # by table name; each has the column row_hash


def hash_editable_rows(connection: Connection) -> RowHashes:
    """Return the hashes of the rows that a working copy starts with, which are the base of a later merge."""
    return {
        table: connection.table(table).project("hash(*COLUMNS(*)) AS row_hash").to_arrow_table()
        for table in EDITABLE_TABLES
    }


def merge_editable_rows(connection: Connection, base_hashes: RowHashes) -> None:
    """Repeat in the current database the deletions and insertions that lead from `base_hashes` to `previous`."""
    for table in EDITABLE_TABLES:
        current_columns = connection.table(table).columns
        names = [name for name in connection.table(f"previous.{table}").columns if name in current_columns]
        columns = ", ".join(map(quote_identifier, names))
        base = base_hashes.get(table, pa.table({"row_hash": pa.array([], pa.uint64())}))
        with register_tables(connection, base=base):
            connection.execute(
                f"DELETE FROM {table} WHERE hash({columns}) IN "
                f"(FROM base EXCEPT SELECT hash({columns}) FROM previous.{table});"
                f"INSERT INTO {table} ({columns}) SELECT {columns} FROM previous.{table} "
                f"WHERE hash({columns}) NOT IN (FROM base)"
            )
