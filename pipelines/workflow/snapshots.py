"""Reads the partitions of a snapshot source whose files, settings or parser have changed."""

from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Thread

from xxhash import xxh3_128_hexdigest

from connectors.batch import INTERACTIONS, Batch
from connectors.errors import TemporaryError
from connectors.protocols import Partition, SnapshotConnector
from connectors.registry import Source
from pipelines.common.code_hash import hash_code
from pipelines.warehouse.id_columns import has_catalogue
from pipelines.warehouse.stored_state import StoredPartition, StoredSource
from pipelines.workflow.check import RunContext
from pipelines.workflow.file_copies import remove_file_copies
from pipelines.workflow.fingerprints import fingerprint_files, hash_metadata, identify_files
from pipelines.workflow.shrink_guard import check_snapshot, count_batch_rows


@dataclass(frozen=True)
class Snapshot:
    source: StoredSource
    batches: list[Batch]  # of the partitions that changed, without forgotten users
    paths: list[Path]
    file_identities: frozenset[str]
    notes: list[str]


def read_snapshot(
    context: RunContext,
    source: Source,
    connector: SnapshotConnector,
    claimed_files: frozenset[str],
    earlier_sources: list[StoredSource],
) -> Snapshot:
    """Read what has changed, except for the files in `claimed_files` and copies of the files of `earlier_sources`.

    Raises:
        SourceError: A file is invalid, changed while it was read, or shrank too much.
    """
    listed = connector.list_partitions()
    identities = {partition.name: identify_files(source, partition) for partition in listed if partition.paths}
    partitions = [partition for partition in listed if identities.get(partition.name) not in claimed_files]

    stored = context.previous.sources.get(source.name)
    settings = f"{source.model_dump_json(exclude_defaults=True)}{context.dataset.level}"
    current = replace(
        stored or StoredSource(source.name, is_crawl=False, kind="counts"),
        settings_hash=xxh3_128_hexdigest(settings.encode()),
        code_hash=hash_code("connectors"),
    )
    is_reusable = current == stored and not context.previous.has_damaged_snapshots
    reusable = {partition.name: partition for partition in current.partitions if is_reusable}
    fingerprints = [fingerprint_files(partition, reusable.get(partition.name)) for partition in partitions]
    batches = _read_changed_partitions(context, connector, partitions, fingerprints, reusable)
    if batches:
        scale = next(iter(batches.values())).scale
        current = replace(current, kind="ratings" if scale else "counts", scale=scale)

    selected = {name: _select_rows(context, batch) for name, batch in batches.items()}
    stored_partitions = tuple(
        _describe_partition(fingerprint, batches[name], count_batch_rows(selected[name]))
        if (name := fingerprint.name) in batches
        else replace(reusable[name], metadata_hash=fingerprint.metadata_hash)
        for fingerprint in fingerprints
    )
    current = replace(current, partitions=stored_partitions)
    is_duplicate = len(partitions) < len(listed) and not current.row_count
    if stored and not is_duplicate:
        check_snapshot(context, stored, current, list(selected.values()))

    current, notes = remove_file_copies(current, earlier_sources)
    notes += [f"{source.name} is the same file as an earlier source, so its rows count once."] * is_duplicate
    kept_batches = [selected[partition.name] for partition in current.partitions if partition.name in selected]
    paths = [path for partition in listed for path in (*partition.paths, partition.database_path) if path]
    return Snapshot(current, kept_batches, paths, frozenset(identities.values()), notes)


def _read_changed_partitions(
    context: RunContext,
    connector: SnapshotConnector,
    partitions: list[Partition],
    fingerprints: list[StoredPartition],
    reusable: dict[str, StoredPartition],
) -> dict[str, Batch]:
    """Return, by name, the batch of each of `partitions` whose rows may differ from those in `reusable`."""
    stored_hashes = {(partition.name, partition.content_hash) for partition in reusable.values()}
    unchanged = {
        fingerprint.name: reusable[fingerprint.name].state
        for fingerprint in fingerprints
        if (fingerprint.name, fingerprint.content_hash) in stored_hashes
    }
    if not partitions or len(unchanged) == len(partitions) == len(reusable):
        return {}
    if any(partition.paths for partition in partitions) and context.dataset.threads > 1:
        _preload_kernels()
    names = {partition.name for partition in partitions}
    batches = {
        batch.partition: batch
        for batch in connector.read_partitions(unchanged)
        if batch.partition in names and (batch.partition, batch.content_hash) not in stored_hashes
    }
    for partition, fingerprint in zip(partitions, fingerprints, strict=True):
        if partition.name in batches and hash_metadata(partition.paths) != fingerprint.metadata_hash:
            raise TemporaryError(
                f"{partition.paths[0]} changed while it was being read. Write it under another name and rename it."
            )
    return batches


def _select_rows(context: RunContext, batch: Batch) -> Batch:
    """Return `batch` without forgotten users, and without artists if the dataset's items are tracks."""
    if batch.has_artist_items and context.dataset.level == "track" and len(batch.interactions):
        skipped = batch.skipped.copy()
        if not len(batch.track_totals):
            skipped['no track, which level = "track" needs'] += len(batch.interactions)
        batch = replace(batch, interactions=INTERACTIONS.empty_table(), skipped=skipped)
    return context.tombstones.filter_batch(batch)


def _describe_partition(fingerprint: StoredPartition, batch: Batch, row_count: int) -> StoredPartition:
    """`batch` must still hold the forgotten users, or the items that only they had would pass for a catalogue."""
    return replace(
        fingerprint,
        content_hash=batch.content_hash or fingerprint.content_hash,
        state=batch.state,
        row_count=row_count,
        is_catalogue=has_catalogue(batch),
    )


@cache
def _preload_kernels() -> None:
    """Importing Numba and SciPy takes one core for half a second, which is free while Arrow parses a file."""

    def import_steps() -> None:
        for step in ("load", "computation"):
            import_module(f"pipelines.workflow.{step}")

    Thread(target=import_steps).start()
