"""Rejects a source that would lose many of its rows, which is more often an accident than intended."""

import pyarrow as pa

from connectors.batch import Batch
from connectors.errors import SourceError
from connectors.readers.truncation import is_truncated
from pipelines.common.sql import query_relation
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.stored_state import StoredSource
from pipelines.workflow.check import RunContext

MIN_LOST_ROWS = 100
ADVICE = "Its earlier rows stay. If this is intended, run `tastebud run --accept-shrink`"
PAIR_COLUMNS = ["user_id", "item_id"]


def is_excessive_shrink(context: RunContext, old_count: int, new_count: int) -> bool:
    lost_count = old_count - new_count
    is_excessive = lost_count >= MIN_LOST_ROWS and lost_count > context.dataset.max_shrink * old_count
    return is_excessive and not context.options.accept_shrink


def count_batch_rows(batch: Batch) -> int:
    """Return the number of users' rows in `batch`, as sql/load/count_rows.sql counts stored ones."""
    bookmarked_pairs = pa.concat_tables(rows.select(PAIR_COLUMNS) for rows in (batch.bookmarks, batch.privacy_flags))
    other_tables = batch.interactions, batch.plays, batch.play_totals, batch.track_totals, batch.film_ratings
    bookmark_count = len(bookmarked_pairs) and len(bookmarked_pairs.group_by(PAIR_COLUMNS).aggregate([]))
    return bookmark_count + sum(map(len, other_tables))


def check_snapshot(context: RunContext, stored: StoredSource, current: StoredSource, batches: list[Batch]) -> None:
    """Raise SourceError if `current` has too few of the rows or items of `stored`, or one of its files is truncated.

    `batches` are those of the partitions that changed.
    """
    if stored.settings_hash not in (None, current.settings_hash) or context.options.accept_shrink:
        return
    can_read_stored_rows = not context.previous.has_damaged_snapshots
    if context.has_pending_tombstones:  # the stored counts still include those users
        if can_read_stored_rows:
            _check_row_count(context, _count_rows_of_remaining_users(context, stored), current.row_count)
    else:
        _check_row_count(context, stored.row_count, current.row_count)
        if batches and stored.settings_hash and can_read_stored_rows:  # format 1 has no hash
            _check_item_count(context, current, batches)
    stored_states = {partition.name: partition.state for partition in stored.partitions}
    for partition in current.partitions:
        if is_truncated(stored_states.get(partition.name, {}), partition.state):
            raise SourceError(
                f"Rejected: {partition.name or 'the file'} ended in a newline, got shorter and no longer does, so it "
                f"may be cut off. {ADVICE}."
            )


def check_replaced_users(context: RunContext, stored: StoredSource, batch: Batch, row_count: int) -> int:
    """Return a crawl's `row_count` after `batch` has replaced some users' bookmarks, or raise SourceError."""
    if stored.row_count < MIN_LOST_ROWS or context.previous.has_damaged_snapshots:
        return row_count
    with open_read_only(context.dataset) as connection:
        bookmarks = query_relation(connection, "load/account_bookmarks", source=stored.name, users=batch.replaced_users)
        replaced_count = len(bookmarks)
    row_count += count_batch_rows(batch) - replaced_count
    _check_row_count(context, stored.row_count, row_count)
    return row_count


def count_common_rows(context: RunContext, stored: StoredSource, batches: list[Batch]) -> tuple[int, int]:
    """Return the number of published rows of `stored`, and of those whose user and item `batches` also have."""
    pair_schema = pa.schema(dict.fromkeys(PAIR_COLUMNS, pa.string()))
    tables = [pair_schema.empty_table()]
    for batch in batches:
        film_ratings = batch.film_ratings.rename_columns({"title": "item_id"})
        user_tables = batch.interactions, batch.plays, batch.play_totals, batch.track_totals, batch.bookmarks
        tables += [rows.select(PAIR_COLUMNS).cast(pair_schema) for rows in (*user_tables, film_ratings)]
    with open_read_only(context.dataset) as connection:
        stored_pairs = query_relation(connection, "load/stored_pairs", source=stored.name)
        common_pairs = stored_pairs.join(connection.from_arrow(pa.concat_tables(tables)), "user_id, item_id", "semi")
        return len(stored_pairs), len(common_pairs)


def _check_item_count(context: RunContext, current: StoredSource, batches: list[Batch]) -> None:
    """An items file can be cut off while the users' rows are complete."""
    with open_read_only(context.dataset) as connection:
        query = "SELECT partition, count(*) FROM internal.item_metadata WHERE source = ? GROUP BY partition"
        stored_counts = dict(connection.execute(query, [current.name]).fetchall())
    counts = stored_counts | {batch.partition: len(batch.items) for batch in batches}
    new_count = sum(counts.get(partition.name, 0) for partition in current.partitions)
    _check_row_count(context, sum(stored_counts.values()), new_count, "described items")


def _count_rows_of_remaining_users(context: RunContext, stored: StoredSource) -> int:
    with open_read_only(context.dataset) as connection:
        stored_pairs = query_relation(connection, "load/stored_pairs", source=stored.name)
        counts = stored_pairs.aggregate("user_id, count(*)").fetchall()
    return stored.row_count - sum(count for user_id, count in counts if context.tombstones.has_name(user_id))


def _check_row_count(context: RunContext, old_count: int, new_count: int, unit: str = "rows") -> None:
    if is_excessive_shrink(context, old_count, new_count):
        raise SourceError(
            f"Rejected: it would shrink from {old_count:,} {unit} to {new_count:,}, by more than max_shrink "
            f"({context.dataset.max_shrink:.0%}). {ADVICE}."
        )
