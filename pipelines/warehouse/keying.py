"""Turns rows with text ids into one sorted row for each pair of integer keys.

SQL assigns the keys and merges duplicate pairs, so it sees only the distinct ids and the duplicates. Ordering all
rows is a counting sort, which is several times as fast outside SQL.
"""

from collections.abc import Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from connectors.batch import TIME
from connectors.errors import TastebudError
from connectors.settings import Kind
from pipelines.common.sql import Connection, insert_rows, query_relation, read_script, register_tables
from pipelines.data.interactions import NO_TIME
from pipelines.kernels.grouping import convert_keys_to_positions

# Partition keys of rows that are computed on each load, and so are never read back as a source's.
DERIVED_KEY, PRIVATE_KEY = -1, -2
MAX_ROW_COUNT = 2_000_000_000  # positions have 32 bits
BLOCK_ROW_COUNT = 100_000  # small enough to be sorted within a core's cache

Columns = dict[str, np.ndarray]


class PartitionRows(NamedTuple):
    rows: pa.Table  # INTERACTIONS
    partition_keys: int | np.ndarray  # one for all rows, or one for each


@dataclass(frozen=True)
class KeyedRows:
    """The columns of internal.interactions, and the ids that their keys index. An unrated value is NaN."""

    user_ids: pa.Array
    item_ids: pa.Array
    columns: Columns

    @cached_property
    def is_private(self) -> np.ndarray:
        return self.columns["partition_key"] == PRIVATE_KEY

    def to_table(self) -> pa.Table:
        return _to_table(self.columns).append_column("is_private", pa.array(self.is_private))


def assign_row_keys(connection: Connection, parts: Sequence[PartitionRows], kind: Kind, thread_count: int) -> KeyedRows:
    """Key, sort and merge the rows of `parts`. The input rows of merged pairs are stored in internal.events."""
    if sum(len(part.rows) for part in parts) > MAX_ROW_COUNT:
        raise TastebudError(f"The sources exceed the limit of {MAX_ROW_COUNT:,} rows. Divide them among datasets.")
    rows = pa.concat_tables(part.rows for part in parts)
    partition_keys = [np.broadcast_to(np.int32(part.partition_keys), len(part.rows)) for part in parts]
    with ThreadPoolExecutor(thread_count) as pool:
        user_ids, user_keys = _encode_ids(connection, "FROM distinct_ids ORDER BY id", rows["user_id"], pool)
        item_ids, item_keys = _encode_ids(connection, read_script("load/item_ids"), rows["item_id"], pool)
        indptr, positions = convert_keys_to_positions(user_keys, len(user_ids)), user_keys
        columns = {"item_key": _scatter_chunks([item_keys], np.int32, positions, pool)}
        del user_keys, item_keys
        columns["value"] = _scatter_chunks(rows["value"].chunks, np.float64, positions, pool)
        columns["occurred_at"] = _scatter_chunks(rows["occurred_at"].chunks, np.int64, positions, pool)
        columns["partition_key"] = _scatter_chunks(partition_keys, np.int32, positions, pool)
        del positions
        _sort_by_item(columns, indptr, len(item_ids), pool)
    columns = {"user_key": np.repeat(np.arange(len(user_ids), dtype=np.int32), np.diff(indptr))} | columns
    return KeyedRows(user_ids, item_ids, _merge_pairs(connection, columns, kind))


def _compute_slices(chunks: Sequence[Sized]) -> list[slice]:
    """Return the range of each chunk within their concatenation."""
    return list(starmap(slice, pairwise(accumulate(map(len, chunks), initial=0))))


def _encode_ids(
    connection: Connection, ids_query: str, column: pa.ChunkedArray, pool: ThreadPoolExecutor
) -> tuple[pa.Array, np.ndarray]:
    """Return the ids that `ids_query` lists, given `distinct_ids`, and the index of each row's id among them."""
    dictionaries = [chunk.dictionary for chunk in column.chunks]
    entries = pa.chunked_array(dictionaries, pa.string()).combine_chunks().dictionary_encode()
    with register_tables(connection, distinct_ids=pa.table({"id": entries.dictionary})):
        ids = connection.sql(ids_query).to_arrow_table()["id"].combine_chunks()
    entry_keys = pc.index_in(entries.dictionary, ids).take(entries.indices).to_numpy()
    keys = np.empty(len(column), np.int32)

    def look_up_keys(chunk: pa.DictionaryArray, entry_range: slice, row_range: slice) -> None:
        entry_keys[entry_range].take(chunk.indices.to_numpy(), out=keys[row_range], mode="clip")

    list(pool.map(look_up_keys, column.chunks, _compute_slices(dictionaries), _compute_slices(column.chunks)))
    return ids, keys


def _scatter_chunks(
    chunks: Sequence[np.ndarray | pa.Array], dtype: type, positions: np.ndarray, pool: ThreadPoolExecutor
) -> np.ndarray:
    """Return the concatenation of `chunks`, with element i moved to `positions[i]`."""
    column: np.ndarray = np.empty(len(positions), dtype)

    def scatter_block(block: np.ndarray | pa.Array, row_range: slice) -> None:
        targets = positions[row_range].astype(np.intp)  # the only type of index for which NumPy has a fast path
        column[targets] = np.asarray(block).view(dtype)  # a null becomes NaN or NO_TIME

    blocks = [
        chunk[start : start + BLOCK_ROW_COUNT] for chunk in chunks for start in range(0, len(chunk), BLOCK_ROW_COUNT)
    ]
    list(pool.map(scatter_block, blocks, _compute_slices(blocks)))
    return column


def _sort_by_item(columns: Columns, indptr: np.ndarray, item_count: int, pool: ThreadPoolExecutor) -> None:
    """Sort each user's rows in place. Transposing a sparse matrix is a stable counting sort by column."""

    def sort_users(first_user: int, end_user: int) -> None:
        row_range = slice(indptr[first_user], indptr[end_user])
        block_indptr = indptr[first_user : end_user + 1] - indptr[first_user]
        entries = np.arange(block_indptr[-1]), columns["item_key"][row_range], block_indptr
        order = csr_array(entries, shape=(end_user - first_user, item_count)).tocsc().tocsr().data
        for column in columns.values():
            column[row_range] = column[row_range].take(order)

    first_users = np.searchsorted(indptr, range(0, indptr[-1], max(BLOCK_ROW_COUNT, item_count)))
    boundaries = np.unique([*first_users, len(indptr) - 1])
    list(pool.map(sort_users, boundaries[:-1], boundaries[1:]))


def _merge_pairs(connection: Connection, columns: Columns, kind: Kind) -> Columns:
    user_keys, item_keys = columns["user_key"], columns["item_key"]
    is_first = np.ones(len(user_keys), bool)
    is_first[1:] = (user_keys[1:] != user_keys[:-1]) | (item_keys[1:] != item_keys[:-1])
    is_event = ~(is_first & np.roll(is_first, -1))
    if kind == "counts":
        is_event |= columns["value"] <= 0  # it becomes unrated, but a later partition may add to it
    if not is_event.any():
        return columns
    events = {name: column[is_event] for name, column in columns.items()} | {"position": np.flatnonzero(is_event)}
    insert_rows(connection, "internal.events", _to_table(events))
    merged = query_relation(connection, "load/merge_events", kind=kind, private_key=PRIVATE_KEY).to_arrow_table()
    pairs, is_merged = {name: column[is_first] for name, column in columns.items()}, is_event[is_first]
    pairs["value"][is_merged] = merged["value"].to_numpy()
    pairs["occurred_at"][is_merged] = merged["occurred_at"].to_numpy().view(np.int64)
    pairs["partition_key"][is_merged] = np.where(merged["is_private"].to_numpy(), PRIVATE_KEY, DERIVED_KEY)
    return pairs


def _to_table(columns: Columns) -> pa.Table:
    """Return `columns` with nulls for NaN and NO_TIME, without copying them."""
    values, times = columns["value"], columns["occurred_at"]
    nullable_columns = {
        "value": _attach_validity(values, pa.float64(), ~np.isnan(values)),
        "occurred_at": _attach_validity(times, TIME, times != NO_TIME),
    }
    return pa.table(columns | nullable_columns)


def _attach_validity(values: np.ndarray, data_type: pa.DataType, is_valid: np.ndarray) -> pa.Array:
    buffers = [pa.py_buffer(np.packbits(is_valid, bitorder="little")), pa.py_buffer(values)]
    return pa.Array.from_buffers(data_type, len(values), buffers)
