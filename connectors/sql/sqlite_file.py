"""Runs read-only queries on a SQLite file.

ADBC's driver is not used: it takes a column's type from its first rows, and SQLite allows any type in any row.
"""

import sqlite3
from contextlib import closing

import pyarrow as pa

from connectors.database.urls import DatabaseFile, create_database_error

BATCH_ROW_COUNT = 65_536
LOCK_TIMEOUT_SECONDS = 10


def fetch_tables(url: DatabaseFile, queries: list[str]) -> list[pa.Table]:
    """Return the result of each of `queries`, all read in one transaction."""
    uri = f"{url.path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, timeout=LOCK_TIMEOUT_SECONDS, uri=True)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH could create a file despite mode=ro
            connection.execute("BEGIN")
            return [_fetch_table(connection.execute(query)) for query in queries]
    except sqlite3.Error as error:
        raise create_database_error(url, str(error), is_temporary="is locked" in str(error)) from None


def _fetch_table(cursor: sqlite3.Cursor) -> pa.Table:
    names = [description[0] for description in cursor.description or ()]
    chunks_by_column: list[list[pa.Array]] = [[] for _ in names]
    while rows := cursor.fetchmany(BATCH_ROW_COUNT):
        for chunks, values in zip(chunks_by_column, zip(*rows, strict=True), strict=True):
            chunks.append(_create_array(values))
    return pa.table(list(map(_join_chunks, chunks_by_column)), names)


def _create_array(values: tuple[int | float | str | bytes | None, ...]) -> pa.Array:
    """Return `values` in their common type, or else as text. A blob, such as a binary id, becomes hexadecimal."""
    try:
        array = pa.array(values)
        if not pa.types.is_binary(array.type):
            return array
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        pass
    texts = [value.hex() if isinstance(value, bytes) else None if value is None else str(value) for value in values]
    return pa.array(texts, pa.string())


def _join_chunks(chunks: list[pa.Array]) -> pa.ChunkedArray:
    types = {chunk.type for chunk in chunks} - {pa.null()}
    if types == {pa.int64(), pa.float64()}:
        types = {pa.float64()}
    common_type = types.pop() if len(types) == 1 else pa.string()
    return pa.chunked_array([chunk.cast(common_type, safe=False) for chunk in chunks], common_type)
