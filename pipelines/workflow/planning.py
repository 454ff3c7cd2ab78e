"""Decides which sources the next file holds, and whether it would differ from the published one."""

import shlex
from dataclasses import dataclass, replace
from itertools import product

from connectors.batch import Batch
from connectors.errors import TastebudError
from pipelines.common.code_hash import hash_code
from pipelines.warehouse.dismissals import DismissalLog
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.source_rows import count_staged_changes
from pipelines.warehouse.stored_state import StoredSource, list_partition_names
from pipelines.workflow.check import RunContext
from pipelines.workflow.ingest import SourceUpdate
from pipelines.workflow.shrink_guard import ADVICE, count_common_rows, is_excessive_shrink

CODE_PACKAGES = ("connectors", "pipelines", "sql")
MAX_COMMON_SHARE = 0.5  # of the rows of the smaller of two sources; with more, one is a version of the other


@dataclass(frozen=True)
class SourcePlan:
    sources: list[StoredSource]  # in the config's order, then those that have left it but keep their rows
    errors: dict[str, str]  # by source name: those whose removal or addition is rejected
    has_removed_sources: bool


def plan_sources(context: RunContext, updates: list[SourceUpdate], failed_names: set[str]) -> SourcePlan:
    """Combine `updates` with the stored sources that failed, were not read, or have left the config.

    Raises:
        TastebudError: The stored rows are damaged, and a source that would replace them has failed.
    """
    previous, staged_names = context.previous, context.staging.list_sources()
    known = {name: StoredSource(name, is_crawl=True, kind="counts") for name in staged_names} | previous.sources
    if previous.has_damaged_snapshots:
        if lost := [name for name in failed_names if name in known and not known[name].is_crawl]:
            raise TastebudError(f"{context.dataset.file.name} is damaged, and cannot be rebuilt without {lost[0]}.")
        known = {name: source for name, source in known.items() if source.is_crawl}
    # A source that had no rows is new too: it may have been a link to, or a copy of, a file that is now gone.
    empty_names = {name for name, source in known.items() if not source.row_count}
    new_updates = [
        update
        for update in updates
        if update.source.name not in known or (update.source.name in empty_names and update.batches)
    ]
    for name in failed_names:
        if name in known and _is_replaced(context, known[name], new_updates):
            known[name] = replace(known[name], partitions=())
    known |= {update.source.name: update.source for update in updates}

    sources = [known.pop(source.name) for source in context.dataset.sources if source.name in known]
    errors, names_with_staged_rows = {}, context.staging.list_sources_with_rows()
    for name, source in known.items():
        if name in context.options.removed_sources or not (source.row_count or name in names_with_staged_rows):
            continue
        if source.is_crawl or not context.options.read_sources:
            sources.append(source)
        elif error := _find_removal_error(context, source, new_updates, has_failures=bool(failed_names)):
            sources.append(source)
            errors[name] = error
    stale_sources = [source for source in sources if source.name in failed_names | errors.keys()]
    duplicate_errors = _find_duplicate_errors(context, stale_sources, new_updates)
    sources = [source for source in sources if source.name not in duplicate_errors]
    errors |= duplicate_errors
    return SourcePlan(sources, errors, bool(set(previous.sources) - {source.name for source in sources}))


def _is_replaced(context: RunContext, source: StoredSource, new_updates: list[SourceUpdate]) -> bool:
    """Return whether newly added sources give all rows of `source`, which would count twice if it kept them."""
    if source.is_crawl or not new_updates:
        return False
    content_hashes = [partition.content_hash for partition in source.partitions]
    if any(content_hashes == [partition.content_hash for partition in new.source.partitions] for new in new_updates):
        return True
    stored_count, common_count = count_common_rows(context, source, _list_batches(new_updates))
    return 0 < stored_count == common_count


def _find_duplicate_errors(
    context: RunContext, stale_sources: list[StoredSource], new_updates: list[SourceUpdate]
) -> dict[str, str]:
    """Return an error for each new source that mostly repeats the counts that one of `stale_sources` keeps."""
    errors = {}
    for source, update in product(stale_sources, new_updates):
        # A repeated rating, play or bookmark counts once anyway.
        new_count = sum(len(batch.interactions) for batch in update.batches)
        if source.is_crawl or source.kind != "counts" or not (source.row_count and new_count):
            continue
        stored_count, common_count = count_common_rows(context, source, update.batches)
        if common_count > MAX_COMMON_SHARE * min(stored_count, new_count):
            errors[update.source.name] = (
                f"Not added yet: it repeats {common_count:,} of the {stored_count:,} rows that {source.name} keeps, "
                "which would count twice."
            )
    return errors


def _list_batches(updates: list[SourceUpdate]) -> list[Batch]:
    return [batch for update in updates for batch in update.batches]


def _find_removal_error(
    context: RunContext, source: StoredSource, new_updates: list[SourceUpdate], *, has_failures: bool
) -> str | None:
    """Return why `source`, which has left the config, keeps its rows, or None if they can be deleted."""
    if _is_replaced(context, source, new_updates):
        return None
    if has_failures:
        return f"It has left the config, but its {source.row_count:,} rows stay while another source fails."
    # A newer export under another path replaces it if few rows are lost.
    stored_count, common_count = count_common_rows(context, source, _list_batches(new_updates))
    empties_dataset = not (context.dataset.sources or context.options.accept_shrink)
    if not (empties_dataset or is_excessive_shrink(context, stored_count, common_count)):
        return None
    command = shlex.join(["tastebud", "remove", context.dataset.name, source.name])
    return (
        f"Rejected: it has left the config, and would shrink from {stored_count:,} rows to {common_count:,}. "
        f"{ADVICE}, or `{command}`."
    )


def has_changes(context: RunContext, plan: SourcePlan, updates: list[SourceUpdate]) -> bool:
    """Return whether a publish now would differ from the published file."""
    previous, dataset = context.previous, context.dataset
    has_batches, has_staged_rows = any(update.batches for update in updates), context.staging.list_sources_with_rows()
    if not dataset.file.exists():
        return bool(has_batches or has_staged_rows)
    old_snapshots, new_snapshots = (
        list_partition_names([source for source in sources if not source.is_crawl])
        for sources in (list(previous.sources.values()), plan.sources)
    )
    if (
        has_batches
        or plan.has_removed_sources
        or old_snapshots != new_snapshots
        or previous.settings != dataset.serialize_result_settings()
        or previous.code_hash != hash_code(*CODE_PACKAGES)
        or previous.damaged_objects
        or context.has_pending_tombstones
        or DismissalLog(dataset).has_changes()
    ):
        return True
    if not has_staged_rows:
        return False
    with open_read_only(dataset) as connection:
        return count_staged_changes(connection, context.staging) > 0
