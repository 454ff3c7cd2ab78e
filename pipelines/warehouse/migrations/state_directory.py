"""Migrates a dataset's format 1 state directory."""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from connectors.batch import Batch, Cursor
from pipelines.common.files import create_private_directory
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.migrations.cursors import is_private_feed, migrate_cursor, migrate_source_name
from pipelines.warehouse.staging import ROW_SCHEMAS, StagedBatch, StagingLog, read_complete_messages


def migrate_state_directory(dataset: DatasetConfig, published_cursors: Mapping[str, Cursor]) -> None:
    """Convert whatever format 1 left. It is safe to repeat after a crash. Call it while holding the run lock."""
    directory = dataset.work_directory
    for path in directory.glob("forgotten/[!.]*"):
        path.replace(create_private_directory(directory / "tombstones") / path.name)
    if (directory / "inbox").exists():
        batches = list(_read_format_1_batches(directory / "inbox"))
        # Format 1 did not record which file its cursors continued. Without any rows, they may be another file's.
        sources_with_rows = {source for source, batch in batches if any(len(getattr(batch, n)) for n in ROW_SCHEMAS)}
        batches = [staged for staged in batches if staged.source in sources_with_rows]
        StagingLog(dataset, published_cursors).replace_batches(batches)
        # Renamed first: after a crash, a partly deleted inbox would replace the complete log.
        (directory / "inbox").rename(create_private_directory(directory / "draft") / f"inbox-{uuid4()}")
    for path in (directory / "forgotten", directory / "draft"):
        shutil.rmtree(path, ignore_errors=True)
    shutil.rmtree(dataset.file.with_name(f".{dataset.file.name}.draft"), ignore_errors=True)


def _read_format_1_batches(directory: Path) -> Iterator[StagedBatch]:
    for path in sorted(directory.glob("[0-9]*.arrow")):
        for message in read_complete_messages(path):
            [record] = message.to_pylist()
            source, entries = record.pop("source"), record.pop("cursor")
            if is_private_feed(source):
                record["bookmarks"] = [row | {"is_private": True} for row in record["bookmarks"]]
            cursor = {(entry["topic"], entry["name"]): json.loads(entry["value"]) for entry in entries}
            tables = {name: pa.Table.from_pylist(rows, ROW_SCHEMAS[name]) for name, rows in record.items()}
            yield StagedBatch(migrate_source_name(source), Batch(**tables, cursor=migrate_cursor(source, cursor)))
