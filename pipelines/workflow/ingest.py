"""The ingest step: asks one source for what has changed since the last publish."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import pyarrow as pa

from connectors.batch import Batch
from connectors.errors import SourceError
from connectors.protocols import CrawlConnector, SnapshotConnector
from connectors.registry import Source, require_common_kind
from pipelines.warehouse.stored_state import StoredSource
from pipelines.warehouse.tombstones import hash_text
from pipelines.workflow.check import RunContext
from pipelines.workflow.fingerprints import identify_files
from pipelines.workflow.shrink_guard import check_replaced_users
from pipelines.workflow.snapshots import read_snapshot


@dataclass(frozen=True)
class SourceUpdate:
    """What one source gave. A snapshot's rows are in `batches`; a crawl's are already in the staging log."""

    source: StoredSource
    batches: list[Batch] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    file_identities: frozenset[str] = frozenset()
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def ingest_source(context: RunContext, source: Source, earlier_updates: list[SourceUpdate]) -> SourceUpdate:
    """Read `source`. It is safe to call again.

    Raises:
        SourceError: The source failed or was rejected, and keeps its earlier rows. The error's notes are those of
            the batches that a crawl staged before it failed.
    """
    connector = source.create_connector()
    if isinstance(connector, CrawlConnector):
        return _crawl_source(context, source, connector, earlier_updates)
    claimed_files = _list_claimed_files(context, source, earlier_updates)
    earlier_sources = [update.source for update in earlier_updates]
    # A source without rows may replace a failed one instead, which `plan_sources` decides.
    if (stored := context.previous.sources.get(source.name)) and stored.row_count:
        failed_sources = _list_failed_sources(context, source, earlier_updates)
        earlier_sources += [context.previous.sources[other.name] for other in failed_sources]
    try:
        snapshot = read_snapshot(context, source, connector, claimed_files, earlier_sources)
    except OSError as error:
        raise SourceError(f"{error.filename or source.name} cannot be read: {error.strerror or error}.") from None
    return SourceUpdate(
        snapshot.source,
        list(map(_hash_flagged_urls, snapshot.batches)),
        snapshot.paths,
        snapshot.file_identities,
        skipped=sum((batch.skipped for batch in snapshot.batches), Counter()),
        notes=[*snapshot.notes, *(note for batch in snapshot.batches for note in batch.notes)],
    )


def _list_failed_sources(context: RunContext, source: Source, earlier_updates: list[SourceUpdate]) -> list[Source]:
    """Return the sources before `source`, and of its type, that have failed in this run and keep their stored rows."""
    stale_names = context.previous.sources.keys() - {update.source.name for update in earlier_updates}
    earlier_sources = takewhile(lambda other: other.name != source.name, context.dataset.sources)
    return [other for other in earlier_sources if other.type == source.type and other.name in stale_names]


def _list_claimed_files(context: RunContext, source: Source, earlier_updates: list[SourceUpdate]) -> frozenset[str]:
    """Return the identities of the files of the sources before `source`, including those that failed and keep rows."""
    identities = {identity for update in earlier_updates for identity in update.file_identities}
    for other in _list_failed_sources(context, source, earlier_updates):
        if isinstance(connector := other.create_connector(), SnapshotConnector):
            with suppress(SourceError, OSError):
                partitions = connector.list_partitions()
                identities |= {identify_files(other, partition) for partition in partitions if partition.paths}
    return frozenset(identities)


def _crawl_source(
    context: RunContext, source: Source, connector: CrawlConnector, earlier_updates: list[SourceUpdate]
) -> SourceUpdate:
    kind, configured_names = connector.inspect_source(), {source.name for source in context.dataset.sources}
    others = [*context.previous.sources.values(), *(update.source for update in earlier_updates)]
    # Checked before any row is staged, since crawled rows are permanent.
    require_common_kind(
        {other.name: other.kind for other in others if other.name in configured_names} | {source.name: kind}
    )

    stored = context.previous.sources.get(source.name) or StoredSource(source.name, is_crawl=True, kind=kind)
    cursor = context.staging.read_cursors().get(source.name, {})
    skipped, notes, remaining_row_count = Counter[str](), [], stored.row_count
    try:
        for received in connector.crawl_batches(cursor, context.tombstones.has_name, context.dataset.level):
            skipped.update(received.skipped)
            notes += received.notes
            batch = context.tombstones.filter_batch(received)
            if batch.replaced_users:
                remaining_row_count = check_replaced_users(context, stored, batch, remaining_row_count)
            context.staging.append_batch(source.name, _hash_flagged_urls(batch))
    except SourceError as error:
        for note in [*(f"skipped {count:,}: {reason}" for reason, count in skipped.items()), *notes]:
            error.add_note(note)
        raise
    return SourceUpdate(stored, skipped=skipped, notes=notes)


def _hash_flagged_urls(batch: Batch) -> Batch:
    """A flag may concern a private bookmark that the source skipped, whose URL must not be stored."""
    flags = batch.privacy_flags
    if not len(flags):
        return batch
    hashes = pa.array(map(hash_text, flags["item_id"].to_pylist()), pa.string())
    return replace(batch, privacy_flags=flags.set_column(flags.column_names.index("item_id"), "item_id", hashes))
