"""Brings a working copy's source rows and keyed tables up to date with what a run has ingested."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from connectors.batch import INTERACTIONS, Batch, RatingScale
from connectors.errors import TastebudError
from connectors.registry import require_common_kind
from connectors.settings import Kind
from pipelines.common.records import get_utc_now
from pipelines.common.sql import Connection, execute_script, insert_rows, register_tables
from pipelines.config.dataset import DatasetConfig
from pipelines.kernels.totals import TOTALS, add_totals
from pipelines.warehouse import schema, source_rows
from pipelines.warehouse.film_matching import match_films
from pipelines.warehouse.filters import find_filter_error
from pipelines.warehouse.item_names import match_item_names
from pipelines.warehouse.keying import DERIVED_KEY, PRIVATE_KEY, KeyedRows, PartitionRows, assign_row_keys
from pipelines.warehouse.plays import derive_play_interactions, describe_community_coverage
from pipelines.warehouse.scaling import get_dataset_scale, map_ratings, store_scale
from pipelines.warehouse.source_rows import PartitionName
from pipelines.warehouse.staging import StagingLog
from pipelines.warehouse.stored_state import (
    StoredSource,
    StoredState,
    list_partition_names,
    store_cursors,
    store_sources,
)
from pipelines.warehouse.tombstones import Tombstones

INSERT_ROW_COUNT = 20 * 122_880  # whole row groups, and few enough that DuckDB buffers little memory for them


@dataclass(frozen=True)
class LoadInput:
    previous: StoredState
    sources: list[StoredSource]  # all whose rows the new file holds
    batches: dict[PartitionName, Batch]  # for the partitions that were read again
    staging: StagingLog
    tombstones: Tombstones
    has_pending_tombstones: bool  # the stored rows may still hold a forgotten user


def store_source_rows(connection: Connection, inputs: LoadInput) -> None:
    """Update the persistent tables: replace changed partitions, merge crawled rows and delete forgotten users."""
    kept_partitions = set(list_partition_names(inputs.sources)) - set(inputs.batches)
    previous_partitions = list_partition_names(list(inputs.previous.sources.values()))
    source_rows.delete_partitions(connection, {*previous_partitions, *inputs.batches} - kept_partitions)
    now = get_utc_now()  # one time for all sources, so that the private one of two conflicting flags wins
    for (source, _), batch in inputs.batches.items():
        source_rows.store_snapshot_batch(connection, source, batch, now)
    source_rows.merge_staged_rows(connection, inputs.staging, now)
    store_sources(connection, inputs.sources)
    execute_script(connection, "load/delete_removed_flags")
    cursors = inputs.staging.read_cursors()
    store_cursors(
        connection,
        {
            source.name: inputs.tombstones.filter_batch(Batch(cursor=cursors.get(source.name, {}))).cursor
            for source in inputs.sources
        },
    )
    inputs.tombstones.delete_stored_rows(connection)
    if inputs.has_pending_tombstones:
        execute_script(connection, "load/delete_unused_cursors")


def rebuild_keyed_tables(
    connection: Connection, dataset: DatasetConfig, inputs: LoadInput
) -> tuple[KeyedRows, list[str]]:
    """Key all rows, and store the users, items, attributes and the scale. Returns the rows, and notes for the run.

    The interactions are stored by `store_interactions`, which the models need not wait for.
    """
    kind = require_common_kind({source.name: source.kind for source in inputs.sources})
    scale = get_dataset_scale(inputs.sources)
    parts = list(_collect_snapshot_rows(connection, inputs, scale))
    _store_row_counts(connection, parts)
    schema.reset_rebuilt_tables(connection)

    execute_script(connection, "load/item_descriptions")
    plays, films = derive_play_interactions(connection, dataset.level), match_films(connection)
    scale_by_source = {source.name: source.scale for source in inputs.sources}
    parts += [PartitionRows(plays.rows, DERIVED_KEY), *_derive_bookmark_rows(connection)]
    parts += [
        PartitionRows(map_ratings(rows, scale_by_source[source], scale), DERIVED_KEY)
        for source, rows in films.interactions.items()
    ]
    rows = assign_row_keys(connection, parts, kind, dataset.threads)

    neutral = store_scale(connection, kind, scale, rows.columns["value"], dataset.neutral_rating)
    with register_tables(connection, **_build_totals(rows, kind, neutral)):
        execute_script(connection, "load/store_users")
        execute_script(connection, "load/store_items")
    execute_script(connection, "load/delete_unused_descriptions")
    execute_script(connection, "load/store_attributes")
    _apply_item_filters(connection, dataset.item_filters)
    coverage_notes = describe_community_coverage(connection, dataset.level) if len(rows.user_ids) > 1 else []
    return rows, [*plays.notes, *coverage_notes, *films.notes, *_hide_items(connection, dataset.hidden_items)]


def store_interactions(connection: Connection, rows: KeyedRows) -> None:
    """Fill internal.interactions, and create the public views and macros."""
    connection.execute("CHECKPOINT")  # frees the blocks of the dropped tables for reuse
    for chunk in rows.to_table().to_batches(INSERT_ROW_COUNT):
        insert_rows(connection, "internal.interactions", pa.table(chunk))
        execute_script(connection, "admin/release_cache")
    schema.create_public_objects(connection)


def _collect_snapshot_rows(
    connection: Connection, inputs: LoadInput, scale: RatingScale | None
) -> Iterator[PartitionRows]:
    """Yield the interactions of every snapshot partition, newly read or stored, on the dataset's `scale`."""
    keys = {name: key for key, name in enumerate(list_partition_names(inputs.sources))}
    for name, batch in inputs.batches.items():
        yield PartitionRows(map_ratings(batch.interactions, batch.scale, scale), keys[name])
    previous_sources = list(inputs.previous.sources.values())
    new_keys = {
        previous_key: keys[name]
        for previous_key, name in enumerate(list_partition_names(previous_sources))
        if name in keys and name not in inputs.batches and not inputs.previous.sources[name[0]].is_crawl
    }
    if new_keys:
        rows = source_rows.read_stored_interactions(connection, new_keys)
        if inputs.has_pending_tombstones:
            rows = inputs.tombstones.filter_interactions(rows)
        rows = map_ratings(rows, get_dataset_scale(previous_sources), scale)
        yield PartitionRows(rows.select(INTERACTIONS.names), rows["partition_key"].to_numpy())


def _store_row_counts(connection: Connection, parts: list[PartitionRows]) -> None:
    row_counts: Counter[int] = Counter()
    for rows, keys in parts:
        row_counts.update({keys: len(rows)} if isinstance(keys, int) else dict(enumerate(np.bincount(keys))))
    counts = pa.table(
        [pa.array(row_counts.keys(), pa.int64()), pa.array(row_counts.values(), pa.int64())],
        ["partition_key", "row_count"],
    )
    with register_tables(connection, interaction_counts=counts):
        execute_script(connection, "load/count_rows")


def _derive_bookmark_rows(connection: Connection) -> Iterator[PartitionRows]:
    connection.execute("CREATE OR REPLACE TEMP TABLE saved_bookmarks AS FROM internal.distinct_bookmarks")
    for condition, partition_key in (("NOT is_private", DERIVED_KEY), ("is_private", PRIVATE_KEY)):
        bookmarks = connection.table("saved_bookmarks").filter(condition)
        rows = bookmarks.project("user_id, item_id, 1 AS value, saved_at AS occurred_at").to_arrow_table()
        yield PartitionRows(rows.cast(INTERACTIONS), partition_key)


def _build_totals(rows: KeyedRows, kind: Kind, neutral: float) -> dict[str, pa.Table]:
    """Return user_totals and item_totals. A row is a key and its id, with the TOTALS of its public and private rows."""
    tables, is_private = {}, rows.is_private
    for entity, ids in (("user", rows.user_ids), ("item", rows.item_ids)):
        totals = np.zeros((len(ids), 2), TOTALS)
        add_totals(
            rows.columns[f"{entity}_key"], rows.columns["value"], is_private, float(neutral), kind == "counts", totals
        )
        columns = {f"{entity}_key": np.arange(len(ids), dtype=np.int32), f"{entity}_id": ids}
        for name in TOTALS.names or ():
            columns[f"public_{name}"], columns[f"private_{name}"] = totals[name].T
        tables[f"{entity}_totals"] = pa.table(columns)
    return tables


def _apply_item_filters(connection: Connection, filters: list[str]) -> None:
    if error := find_filter_error(connection, filters):
        raise TastebudError(f"item_filters: {error}")
    if filters:
        connection.execute(
            "UPDATE internal.items SET is_available = false WHERE item_key NOT IN (FROM internal.filter_items(?))",
            [filters],
        )


def _hide_items(connection: Connection, names: list[str]) -> list[str]:
    """Mark the items that `names` match, and return a note for each name that does not match exactly one."""
    if not names:
        return []
    keys_by_name = match_item_names(connection, names)
    keys = [key for matched_keys in keys_by_name.values() for key in matched_keys]
    connection.execute(
        "UPDATE internal.items SET is_hidden = true WHERE item_key IN (SELECT unnest(?::INTEGER[]))", [keys]
    )
    return [
        f"In hidden_items, {name} names {len(keys)} items." for name, keys in keys_by_name.items() if len(keys) != 1
    ]
