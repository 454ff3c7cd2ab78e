"""Refuses a run that would exceed `memory_limit`, before the step that would exceed it.

The constants are fitted to the peak resident memory of whole runs; `python -m benchmarks.job memory` measures it.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from connectors.errors import SourceError, TastebudError
from connectors.protocols import SnapshotConnector
from pipelines.config.dataset import DatasetConfig

if TYPE_CHECKING:
    from pipelines.workflow.load import LoadResult

MB = 10**6
TOLERANCE = 1.1  # a run may use 1.2 times the limit; the rest allows for the error of the estimate
LIBRARY_BYTES = 410 * MB
BYTES_PER_ROW, BYTES_PER_ID, BYTES_PER_TEXT_BYTE = 55, 300, 6
BYTES_PER_LIST_ENTRY, SEARCH_BYTES_PER_ID = 16, 1_000
BYTES_PER_SOLVE, ITEMS_PER_SOLVE = 80 * MB, 1_000
# The learned models sample rows and prune weights to fit the limit, so each part takes at most a share of it.
TRAINING_BYTES_PER_ROW, MAX_TRAINING_BYTES, MAX_TRAINING_SHARE = 45, 1_350 * MB, 0.3
WEIGHT_BYTES_PER_ITEM, MAX_WEIGHT_BYTES, MAX_WEIGHT_SHARE = 24_000, 720 * MB, 0.2
LINE_SAMPLE_BYTES = 2**16


class DataSize(NamedTuple):
    row_count: int
    user_count: int = 0
    item_count: int = 0
    text_bytes: int = 0


def require_memory_to_read(dataset: DatasetConfig) -> None:
    """Raise TastebudError if the lines of the source files are too many to load."""
    if dataset.memory_limit:
        require_memory_to_load(dataset, sum(estimate_line_counts(dataset)))


def require_memory_to_load(dataset: DatasetConfig, row_count: int) -> None:
    """Raise TastebudError if `row_count` rows cannot be loaded. Otherwise the next check gives a complete estimate."""
    if dataset.memory_limit and LIBRARY_BYTES + row_count * BYTES_PER_ROW > TOLERANCE * dataset.memory_limit:
        required = find_required_limit(dataset, DataSize(row_count))
        raise TastebudError(
            f"memory_limit is {dataset.memory_limit / MB:,.0f} MB, but about {row_count:,} rows need more than "
            f"{required // MB:,} MB, depending on the number of users and items. Raise memory_limit."
        )


def require_memory_to_compute(dataset: DatasetConfig, loaded: "LoadResult") -> None:
    """Raise TastebudError if the similarities, the model or the recommendations would exceed the limit."""
    if not dataset.memory_limit:
        return
    data, catalogue = loaded.data, loaded.catalogue
    texts = catalogue.user_ids, catalogue.item_ids, data.titles, data.urls, data.tags
    text_bytes = sum(column.nbytes for column in texts if column is not None)
    size = DataSize(loaded.interaction_count, len(catalogue.user_ids), len(catalogue.item_ids), text_bytes)
    if estimate_peak_bytes(dataset, size, dataset.memory_limit) > TOLERANCE * dataset.memory_limit:
        raise TastebudError(
            f"memory_limit is {dataset.memory_limit / MB:,.0f} MB, but {size.row_count:,} rows of "
            f'{size.user_count:,} users and {size.item_count:,} items need memory_limit = "'
            f'{find_required_limit(dataset, size) // MB}MB". Raise it, or lower neighbours, similar_users or threads.'
        )


def find_required_limit(dataset: DatasetConfig, size: DataSize) -> int:
    """Return the lowest sufficient limit, in steps of 50 MB."""
    limit, step = 0, 50 * MB
    while (peak_bytes := estimate_peak_bytes(dataset, size, limit)) > TOLERANCE * limit:
        limit = max(ceil(peak_bytes / TOLERANCE / step) * step, limit + step)
    return limit


def estimate_peak_bytes(dataset: DatasetConfig, size: DataSize, limit: int) -> float:
    from pipelines.models.registry import is_blend  # it imports Numba, which a run with nothing new does not need

    row_count, user_count, item_count, text_bytes = size
    similar_user_count = max(dataset.similar_users, dataset.neighbours if dataset.model == "user_knn" else 0)
    list_entry_counts = (
        item_count * min(dataset.neighbours, item_count),
        user_count * min(similar_user_count, user_count),
        user_count * min(dataset.top_n, item_count),
    )
    resident_bytes = (
        LIBRARY_BYTES
        + row_count * BYTES_PER_ROW
        + (user_count + item_count) * BYTES_PER_ID
        + text_bytes * BYTES_PER_TEXT_BYTE
        + sum(list_entry_counts) * BYTES_PER_LIST_ENTRY
    )
    search_bytes = max(list_entry_counts) * BYTES_PER_LIST_ENTRY + max(user_count, item_count) * SEARCH_BYTES_PER_ID
    model_bytes = (
        min(dataset.threads, ceil(item_count / ITEMS_PER_SOLVE)) * BYTES_PER_SOLVE
        + min(row_count * TRAINING_BYTES_PER_ROW, MAX_TRAINING_BYTES, limit * MAX_TRAINING_SHARE)
        + min(item_count * WEIGHT_BYTES_PER_ITEM, MAX_WEIGHT_BYTES, limit * MAX_WEIGHT_SHARE)
    )
    return resident_bytes + max(search_bytes, model_bytes if is_blend(dataset.model) else 0)


def estimate_line_counts(dataset: DatasetConfig) -> Iterator[int]:
    """Yield an estimate for each source file. That of a compressed or binary file is too low, and refuses nothing."""
    for source in dataset.sources:
        with suppress(SourceError, OSError):  # the ingest step reports these
            if isinstance(connector := source.create_connector(), SnapshotConnector):
                for partition in connector.list_partitions():
                    yield from map(estimate_line_count, partition.paths)


def estimate_line_count(path: Path) -> int:
    """Extrapolate from the middle of the file, since the first ids of a sorted file are the shortest."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - LINE_SAMPLE_BYTES, 0) // 2)
        sample = file.read(LINE_SAMPLE_BYTES)
    return sample.count(b"\n") * size // max(len(sample), 1)
