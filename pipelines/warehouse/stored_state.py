"""What a run must know of the last publish: its sources, cursors, tombstones and settings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from connectors.batch import Cursor, PartitionState, RatingScale
from connectors.settings import Kind
from pipelines.common.sql import Connection, insert_rows, replace_records, to_records
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.integrity import find_damage
from pipelines.warehouse.published import FileVersion, get_file_version, open_read_only
from pipelines.warehouse.repair import select_own_columns
from pipelines.warehouse.staging import group_cursor_entries, to_cursor_table


def _qualify_names(names: str) -> frozenset[str]:
    return frozenset(f"internal.{name}" for name in names.split())


# Damage to one of these means that crawls must start again, and to the next that snapshots must be read again.
CRAWL_TABLES = _qualify_names("sources cursors item_metadata plays play_totals track_totals bookmarks privacy_flags")
SNAPSHOT_TABLES = (CRAWL_TABLES - {"internal.cursors"}) | _qualify_names(
    "partitions tag_times source_attributes baskets film_ratings users items interactions events"
)


@dataclass(frozen=True)
class StoredPartition:
    """A row of internal.partitions."""

    name: str = ""
    metadata_hash: str | None = None
    content_hash: str | None = None
    state: PartitionState = field(default_factory=dict)
    row_count: int = 0
    is_catalogue: bool = False


@dataclass(frozen=True)
class StoredSource:
    """A row of internal.sources, with its partitions. A crawl has a single, unnamed one."""

    name: str
    is_crawl: bool
    kind: Kind
    settings_hash: str | None = None
    code_hash: str | None = None
    scale: RatingScale | None = None
    partitions: tuple[StoredPartition, ...] = (StoredPartition(),)

    @property
    def row_count(self) -> int:
        return sum(partition.row_count for partition in self.partitions)


@dataclass(frozen=True)
class StoredState:
    """The defaults describe a dataset that has no file."""

    sources: dict[str, StoredSource] = field(default_factory=dict)
    cursors: dict[str, Cursor] = field(default_factory=dict)
    tombstone_hashes: frozenset[str] = frozenset()
    settings: str | None = None
    code_hash: str | None = None
    damaged_objects: frozenset[str] = frozenset()
    intact_version: FileVersion | None = None  # of the file, if it has no damage

    @property
    def has_damaged_snapshots(self) -> bool:
        return bool(self.damaged_objects & SNAPSHOT_TABLES)


def read_stored_state(dataset: DatasetConfig) -> StoredState:
    """Read the state from the published file. A dropped table reads as empty, and damaged crawls have no cursors."""
    if not dataset.file.exists():
        return StoredState()
    version = get_file_version(dataset.file)
    with open_read_only(dataset) as connection:
        damaged_objects = find_damage(connection)

        def read_table(name: str) -> list[dict[str, Any]]:
            rows = select_own_columns(connection, name) if name in damaged_objects else connection.table(name)
            return [] if rows is None else to_records(rows)

        partition_rows = read_table("internal.partitions")
        if "internal.partitions" in damaged_objects:  # a state may no longer be JSON
            partition_rows = [row | {"state": "{}"} for row in partition_rows]
        return StoredState(
            sources=_build_sources(read_table("internal.sources"), partition_rows),
            cursors={} if damaged_objects & CRAWL_TABLES else group_cursor_entries(read_table("internal.cursors")),
            tombstone_hashes=frozenset(row["hash"] for row in read_table("internal.tombstones")),
            damaged_objects=damaged_objects,
            intact_version=None if damaged_objects else version,
            **next(iter(read_table("internal.publication")), {}),
        )


def _build_sources(source_rows: list[dict[str, Any]], partition_rows: list[dict[str, Any]]) -> dict[str, StoredSource]:
    partitions: dict[str, list[StoredPartition]] = {}
    for row in sorted(partition_rows, key=lambda row: row.pop("partition_key")):
        source_name, state = row.pop("source"), json.loads(row.pop("state"))
        partitions.setdefault(source_name, []).append(StoredPartition(**row, state=state))
    sources = {}
    for row in sorted(source_rows, key=lambda row: row.pop("position")):
        scale = row.pop("scale")
        own_partitions = tuple(partitions.get(row["name"], [StoredPartition()] if row["is_crawl"] else []))
        sources[row["name"]] = StoredSource(**row, scale=scale and RatingScale(*scale), partitions=own_partitions)
    return sources


def list_partition_names(sources: Sequence[StoredSource]) -> list[tuple[str, str]]:
    """Return (source name, partition name) for each partition. An index in this list is a partition key."""
    return [(source.name, partition.name) for source in sources for partition in source.partitions]


def store_sources(connection: Connection, sources: Sequence[StoredSource]) -> None:
    """Replace internal.sources and internal.partitions."""
    source_rows = [
        vars(source) | {"position": position, "scale": source.scale and list(source.scale)}
        for position, source in enumerate(sources)
    ]
    partition_rows = [
        vars(partition) | {"source": source.name, "state": json.dumps(partition.state)}
        for source in sources
        for partition in source.partitions
    ]
    replace_records(connection, "internal.sources", source_rows)
    replace_records(
        connection, "internal.partitions", [row | {"partition_key": key} for key, row in enumerate(partition_rows)]
    )


def store_cursors(connection: Connection, cursors: dict[str, Cursor]) -> None:
    connection.execute("DELETE FROM internal.cursors")
    for source, cursor in cursors.items():
        insert_rows(connection, "internal.cursors", to_cursor_table(cursor), source=source)
