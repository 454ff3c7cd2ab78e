"""Stores the rows that sources gave, and reads back the interactions of unchanged partitions."""

from collections.abc import Collection, Mapping
from datetime import datetime

import numpy as np
import pyarrow as pa

from connectors.batch import INTERACTIONS, Batch
from pipelines.common.sql import Connection, execute_script, insert_rows, query_relation, register_tables
from pipelines.warehouse.attributes import store_source_attributes
from pipelines.warehouse.id_columns import to_id_column
from pipelines.warehouse.staging import StagingLog

PartitionName = tuple[str, str]  # of the source, and of the partition

TABLE_BY_BATCH_FIELD = {"items": "internal.item_metadata"} | {
    name: f"internal.{name}"
    for name in ("tag_times", "baskets", "film_ratings", "plays", "play_totals", "track_totals", "bookmarks")
}


def delete_partitions(connection: Connection, names: Collection[PartitionName]) -> None:
    """Delete the stored rows of the partitions in `names`, apart from their interactions, which are rebuilt."""
    if not names:
        return
    sources, partitions = zip(*names, strict=True)
    with register_tables(connection, deleted=pa.table({"source": sources, "partition": partitions})):
        for table in [*TABLE_BY_BATCH_FIELD.values(), "internal.source_attributes"]:
            connection.execute(
                f"DELETE FROM {table} WHERE (source, partition) IN (SELECT (source, partition) FROM deleted)"
            )


def store_snapshot_batch(connection: Connection, source: str, batch: Batch, now: datetime) -> None:
    """Store all of `batch` but its interactions, which are keyed first. `now` dates its changed privacy flags."""
    for field_name, table in TABLE_BY_BATCH_FIELD.items():
        if len(rows := getattr(batch, field_name)):
            insert_rows(connection, table, rows, source=source, partition=batch.partition)
    if batch.item_attributes is not None:
        store_source_attributes(connection, source, batch.partition, batch.item_attributes)
    if len(batch.bookmarks) or len(batch.privacy_flags):
        flags = batch.privacy_flags.rename_columns({"item_id": "item_hash"})
        account = pa.table({"source": [source], "user_id": pa.nulls(1, pa.string())})
        _store_privacy_flags(connection, flags.append_column("source", pa.repeat(source, len(flags))), account, now)


def count_staged_changes(connection: Connection, staging: StagingLog) -> int:
    """Return how many staged rows differ from the stored ones. `connection` may be read-only."""
    with register_tables(connection, **staging.read_tables()):
        [(change_count,)] = execute_script(connection, "load/find_staged_changes").fetchall()
    return change_count


def merge_staged_rows(connection: Connection, staging: StagingLog, now: datetime) -> None:
    """Merge the crawled rows into the stored ones. `now` dates the changed privacy flags."""
    if staging.list_sources_with_rows() and count_staged_changes(connection, staging):
        execute_script(connection, "load/merge_staged_changes")
        _store_privacy_flags(connection, connection.table("current_flags"), connection.table("replaced_users"), now)


def _store_privacy_flags(connection: Connection, flags: object, complete_accounts: object, now: datetime) -> None:
    with register_tables(connection, received_flags=flags, complete_accounts=complete_accounts):
        execute_script(connection, "load/store_privacy_flags", now=now)


def read_stored_interactions(connection: Connection, new_keys: Mapping[int, int]) -> pa.Table:
    """Return the interactions of the stored partitions whose keys are in `new_keys`, with those keys mapped.

    The result has the columns of INTERACTIONS, and partition_key.
    """
    rows = query_relation(connection, "load/stored_rows", partition_keys=list(new_keys)).to_arrow_table()
    user_ids = to_id_column(rows["user_key"].combine_chunks(), read_ids(connection, "user"))
    item_ids = to_id_column(rows["item_key"].combine_chunks(), read_ids(connection, "item"))
    key_map = np.zeros(max(new_keys) + 1, np.int32)
    key_map[list(new_keys)] = list(new_keys.values())
    interactions = pa.table([user_ids, item_ids, rows["value"], rows["occurred_at"]], INTERACTIONS)
    return interactions.append_column("partition_key", pa.array(key_map[rows["partition_key"].to_numpy()]))


def read_ids(connection: Connection, entity: str) -> pa.Array:
    """Return the ids of the stored users or items in key order. `entity` is "user" or "item"."""
    ids = connection.table(f"internal.{entity}s").order(f"{entity}_key").project(f"{entity}_id")
    return ids.to_arrow_table()[0].combine_chunks()
