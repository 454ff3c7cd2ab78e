"""Turns the keyed rows and tables into the in-memory data that the models learn from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array
from xxhash import xxh32_intdigest

from pipelines.common.sql import Connection, query_relation, to_records
from pipelines.data.interactions import Catalogue, Events, Interactions
from pipelines.warehouse.keying import PRIVATE_KEY, Columns, KeyedRows
from pipelines.warehouse.source_rows import read_ids


def read_model_input(connection: Connection) -> tuple[Interactions, Catalogue]:
    """Return the data of a published file."""
    rows = connection.table("internal.interactions").to_arrow_table()  # stored in key order
    columns = {name: rows[name].to_numpy().copy() for name in ("user_key", "item_key", "value")}
    columns["occurred_at"] = rows["occurred_at"].to_numpy().view(np.int64)
    columns["partition_key"] = np.where(rows["is_private"].to_numpy(), PRIVATE_KEY, rows["partition_key"].to_numpy())
    return build_model_input(connection, KeyedRows(read_ids(connection, "user"), read_ids(connection, "item"), columns))


def build_model_input(connection: Connection, rows: KeyedRows) -> tuple[Interactions, Catalogue]:
    """Combine `rows` with the stored items, scale, events and dismissals."""
    [scale] = to_records(connection.table("internal.scale"))
    items = query_relation(connection, "load/model_items").to_arrow_table()
    shape, is_unrated = (len(rows.user_ids), len(rows.item_ids)), np.isnan(rows.columns["value"])
    rated = {name: column[~is_unrated] for name, column in rows.columns.items()} if is_unrated.any() else rows.columns
    indptr = np.searchsorted(rated["user_key"], np.arange(shape[0] + 1, dtype=np.int32)).astype(np.int32)
    values = np.log1p(rated["value"]) if scale["kind"] == "counts" else rated["value"]
    is_private_entry = rated["partition_key"] == PRIVATE_KEY
    private_labels = connection.table("internal.private_labels").order("user_key, item_key").to_arrow_table()
    data = Interactions(
        matrix=csr_array((values, rated["item_key"], indptr), shape=shape),
        times=rated["occurred_at"],
        is_private=items["is_private"].to_numpy(),
        is_hidden=items["is_hidden"].to_numpy(),
        is_available=items["is_available"].to_numpy(),
        tags=items["tags"].combine_chunks(),
        tag_times=items["tag_times"].combine_chunks(),
        titles=items["title"].combine_chunks(),
        urls=items["url"].combine_chunks(),
        is_private_entry=is_private_entry if is_private_entry.any() else None,
        excluded=_build_exclusions(connection, rows, is_unrated),
        events=_read_events(connection),
        private_labels=private_labels if len(private_labels) else None,
        user_hashes=hash_ids(rows.user_ids),
        item_hashes=hash_ids(rows.item_ids),
        **scale,
    )
    return data, Catalogue(rows.user_ids, rows.item_ids, items["title"].combine_chunks())


def hash_ids(ids: pa.Array) -> np.ndarray:
    return np.array([xxh32_intdigest(name.encode()) for name in ids.to_pylist()], np.uint32)


def _build_exclusions(connection: Connection, rows: KeyedRows, is_unrated: np.ndarray) -> csr_array:
    dismissals = connection.table("dismissals").to_arrow_table()
    dismissed: Columns = {
        "user_key": pc.index_in(dismissals["user_id"], rows.user_ids).fill_null(-1).to_numpy(),
        "item_key": pc.index_in(dismissals["item_id"], rows.item_ids).fill_null(-1).to_numpy(),
    }
    is_known = (dismissed["user_key"] >= 0) & (dismissed["item_key"] >= 0)
    user_keys, item_keys = (
        np.concatenate([rows.columns[name][is_unrated], keys[is_known]]) for name, keys in dismissed.items()
    )
    shape = len(rows.user_ids), len(rows.item_ids)
    return coo_array((np.ones(len(user_keys), bool), (user_keys, item_keys)), shape=shape).tocsr()


def _read_events(connection: Connection) -> Events | None:
    events = query_relation(connection, "load/model_events", private_key=PRIVATE_KEY).to_arrow_table()
    if not len(events):
        return None
    user_keys, item_keys, values, times = (column.to_numpy() for column in events.columns)
    return Events(user_keys, item_keys, values, times.view(np.int64))
