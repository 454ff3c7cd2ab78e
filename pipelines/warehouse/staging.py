"""The write-ahead log of crawled rows and their cursors, which keeps them safe until they are published.

A run appends one Arrow message per batch. A message that a crash truncated is not read, so rows and cursor commit
together. Each file's name holds a hash of the published cursors that it continues. Its cursors are ignored beside any
other published file, such as a restored backup, so that the crawl fetches what that file lacks.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from connectors.batch import BOOKMARKS, ITEMS, PLAY_TOTALS, PLAYS, PRIVACY_FLAGS, TRACK_TOTALS, Batch, Cursor
from pipelines.common.files import append_durably, remove_partial_writes, write_atomically
from pipelines.config.dataset import DatasetConfig

ROW_SCHEMAS = {
    "items": ITEMS,
    "plays": PLAYS,
    "play_totals": PLAY_TOTALS,
    "track_totals": TRACK_TOTALS,
    "bookmarks": BOOKMARKS,
    "privacy_flags": PRIVACY_FLAGS,
}
CURSOR_SCHEMA = pa.schema(dict.fromkeys(["entity_type", "name", "value"], pa.string()))
TABLE_SCHEMAS = ROW_SCHEMAS | {"replaced_users": pa.schema({"user_id": pa.string()})}
PART_SCHEMAS = TABLE_SCHEMAS | {"cursor": CURSOR_SCHEMA}
# A batch is stored as a single row, with each of its tables as a list.
RECORD_SCHEMA = pa.schema(
    {"source": pa.string()} | {name: pa.list_(pa.struct(schema)) for name, schema in PART_SCHEMAS.items()}
)
EMPTY_LISTS = {name: pa.array([[]], RECORD_SCHEMA.field(name).type) for name in PART_SCHEMAS}


class StagedBatch(NamedTuple):
    source: str
    batch: Batch


class StagingLog:
    """Use it while holding the dataset's run lock."""

    def __init__(self, dataset: DatasetConfig, published_cursors: Mapping[str, Cursor]) -> None:
        self.directory = dataset.work_directory / "staging"
        self._published_cursors = published_cursors
        entries = sorted((source, *entry) for source, cursor in published_cursors.items() for entry in cursor.items())
        self._base_hash = xxh3_64_hexdigest(json.dumps(entries, sort_keys=True).encode())
        self._cached_records: pa.Table | None = None
        self._open_path: Path | None = None

    def append_batch(self, source: str, batch: Batch) -> None:
        """Store `batch` durably."""
        path, self._open_path, self._cached_records = self._open_path, None, None  # nothing may follow a failed write
        if path:
            append_durably(path, _serialize_batch(source, batch))
        else:
            path = self._create_file([_serialize_batch(source, batch)])
        self._open_path = path

    def read_tables(self) -> dict[str, pa.Table]:
        """Return the staged rows under the names that sql/load/find_staged_changes.sql reads."""
        return {f"staged_{name}": _unpack_part(self._read_records(), name) for name in TABLE_SCHEMAS}

    def list_sources(self) -> list[str]:
        return self._read_records()["source"].unique().to_pylist()

    def list_sources_with_rows(self) -> set[str]:
        return {source for rows in self.read_tables().values() for source in rows["source"].unique().to_pylist()}

    def read_cursors(self) -> dict[str, Cursor]:
        """Return each source's published cursor with the staged changes applied."""
        changes = self._read_cursor_changes()
        cursors = {
            source: self._published_cursors.get(source, {}) | changes.get(source, {})
            for source in [*self._published_cursors, *changes]
        }
        return {
            source: {key: value for key, value in cursor.items() if value is not None}
            for source, cursor in cursors.items()
        }

    def rewrite_batches(self, transform: Callable[[Batch], Batch], removed_sources: frozenset[str]) -> None:
        """Apply `transform` to each batch, and drop those of `removed_sources`. No bytes of the old files remain."""
        records = self._read_records()
        staged = (_deserialize_batch(records.slice(index, 1)) for index in range(len(records)))
        self.replace_batches(
            [StagedBatch(source, transform(batch)) for source, batch in staged if source not in removed_sources]
        )

    def discard_rows(self) -> None:
        """Keep only the cursor changes, once the rows are known to be published already."""
        changes = self._read_cursor_changes()
        if len(self._read_records()) != len(changes) or self.list_sources_with_rows():
            self.replace_batches([StagedBatch(source, Batch(cursor=cursor)) for source, cursor in changes.items()])

    def replace_batches(self, batches: list[StagedBatch]) -> None:
        """Replace the log. Old files are deleted oldest first, so that what a crash leaves is safe to merge again."""
        old_paths, self._open_path, self._cached_records = self._list_files(), None, None
        remove_partial_writes(self.directory)
        if batches:
            self._create_file([_serialize_batch(*staged) for staged in batches])
        for path in old_paths:
            path.unlink()

    def _create_file(self, messages: list[bytes]) -> Path:
        self.directory.mkdir(parents=True, exist_ok=True)
        number = max((int(path.stem.partition("-")[0]) for path in self._list_files()), default=0) + 1
        path = self.directory / f"{number:012}-{self._base_hash}.arrow"
        write_atomically(path, b"".join([RECORD_SCHEMA.serialize(), *messages]))
        return path

    def _list_files(self) -> list[Path]:
        return sorted(self.directory.glob("[0-9]*.arrow"))

    def _read_cursor_changes(self) -> dict[str, Cursor]:
        return group_cursor_entries(_unpack_part(self._read_records(), "cursor").to_pylist())

    def _read_records(self) -> pa.Table:
        if self._cached_records is None:
            cursor_index = RECORD_SCHEMA.get_field_index("cursor")
            records = [
                record
                if path.stem.endswith(self._base_hash)
                else record.set_column(cursor_index, "cursor", EMPTY_LISTS["cursor"])
                for path in self._list_files()
                for record in read_complete_messages(path)
            ]
            self._cached_records = pa.Table.from_batches(records, RECORD_SCHEMA).combine_chunks()
        return self._cached_records


def read_complete_messages(path: Path) -> Iterator[pa.RecordBatch]:
    stream = pa.ipc.open_stream(path.read_bytes())
    with suppress(pa.ArrowInvalid, OSError):  # how Arrow reports a truncated stream
        yield from stream


def to_cursor_table(cursor: Cursor) -> pa.Table:
    rows = [{"entity_type": key[0], "name": key[1], "value": json.dumps(value)} for key, value in cursor.items()]
    return pa.Table.from_pylist(rows, CURSOR_SCHEMA)


def group_cursor_entries(entries: list[dict[str, str]]) -> dict[str, Cursor]:
    """Return the cursor of each source, from rows shaped like those of internal.cursors. A later row wins."""
    cursors: dict[str, Cursor] = {}
    for entry in entries:
        cursors.setdefault(entry["source"], {})[entry["entity_type"], entry["name"]] = json.loads(entry["value"])
    return cursors


def _serialize_batch(source: str, batch: Batch) -> bytes:
    tables = {name: getattr(batch, name) for name in ROW_SCHEMAS} | {
        "replaced_users": pa.table({"user_id": batch.replaced_users}),
        "cursor": to_cursor_table(batch.cursor),
    }
    lists = [_pack_rows(rows, PART_SCHEMAS[name]) if len(rows) else EMPTY_LISTS[name] for name, rows in tables.items()]
    return pa.record_batch([[source], *lists], schema=RECORD_SCHEMA).serialize().to_pybytes()


def _deserialize_batch(record: pa.Table) -> StagedBatch:
    source = record["source"][0].as_py()
    batch = Batch(
        **{name: _unpack_part(record, name).select(schema.names) for name, schema in ROW_SCHEMAS.items()},
        replaced_users=_unpack_part(record, "replaced_users")["user_id"].to_pylist(),
        cursor=group_cursor_entries(_unpack_part(record, "cursor").to_pylist()).get(source, {}),
    )
    return StagedBatch(source, batch)


def _pack_rows(rows: pa.Table, schema: pa.Schema) -> pa.Array:
    rows = rows if rows.schema == schema else rows.select(schema.names).cast(schema)
    return pa.ListArray.from_arrays([0, len(rows)], rows.to_struct_array().combine_chunks())


def _unpack_part(records: pa.Table, part: str) -> pa.Table:
    lists = records[part].combine_chunks()
    rows, batch_indices = pa.Table.from_struct_array(lists.flatten()), lists.value_parent_indices()
    rows = rows.add_column(0, "source", records["source"].take(batch_indices))
    return rows.append_column("batch_index", batch_indices).append_column("row_index", pa.arange(0, len(rows)))
