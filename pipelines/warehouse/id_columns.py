"""Dictionary-encoded id columns. Keying reads only the dictionaries, so they must hold no unused id."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import Batch

ID_COLUMNS = ("user_id", "item_id")


def to_id_column(keys: pa.Array, ids: pa.Array) -> pa.DictionaryArray:
    """Return `ids[keys]`, with a dictionary of only the ids in use."""
    encoded = keys.dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, ids.take(encoded.dictionary))


def compact_ids(rows: pa.Table) -> pa.Table:
    """Return `rows` without the dictionary entries that filtering has left unused."""
    rows = rows.unify_dictionaries()
    for name in ID_COLUMNS:
        column = rows[name].combine_chunks()
        rows = rows.set_column(rows.column_names.index(name), name, to_id_column(column.indices, column.dictionary))
    return rows


def list_used_item_ids(batch: Batch) -> pa.Array:
    """Return the distinct ids of the items that the users' rows of `batch` refer to."""
    dictionaries = [chunk.dictionary for chunk in batch.interactions["item_id"].chunks]
    other_tables = batch.plays, batch.play_totals, batch.track_totals, batch.baskets
    chunks = [chunk for rows in other_tables for chunk in rows["item_id"].chunks]
    return pa.chunked_array([*dictionaries, *chunks], pa.string()).unique()


def has_catalogue(batch: Batch) -> bool:
    """Return whether `batch` describes items that none of its rows refers to."""
    return bool(len(batch.items)) and not pc.all(pc.is_in(batch.items["item_id"], list_used_item_ids(batch))).as_py()


def to_label_column(keys: np.ndarray, labels: pa.Array) -> pa.DictionaryArray:
    """Return `labels[keys]` without copying any text. A negative key gives a null."""
    return pa.DictionaryArray.from_arrays(keys, labels, mask=keys < 0)
