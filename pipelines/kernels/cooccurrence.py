"""Weighted counts of the items that occur within a window of each other in users' histories."""

from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import get_pointer, inlined, kernel, prefetch
from pipelines.kernels.top_k import TopKBuffers, push_candidate

PREFETCH_DISTANCE = 4  # postings
LINE_ENTRIES, MAX_PREFETCH_ENTRIES = 16, 128


class Sequences(NamedTuple):
    """All users' entries end to end, and an index of them by item. Index arrays are unsigned."""

    items: np.ndarray
    weights: np.ndarray
    positions: np.ndarray  # ascending, and further apart between two users than any window reaches
    session_indptr: np.ndarray  # if not empty, a position is a session's index and the window is that whole session
    posting_indptr: np.ndarray
    postings: np.ndarray  # for each item, its entries


class Window(NamedTuple):
    """The weight of another entry by its distance in positions. Both arrays start at distance 0.

    In a session every weight is 1, and an empty `before` leaves out the earlier entries.
    """

    before: np.ndarray
    after: np.ndarray

    def reverse(self) -> "Window":
        return Window(before=self.after, after=self.before)


WHOLE_SESSION = Window(np.ones(1, np.float32), np.ones(1, np.float32))
REST_OF_SESSION = WHOLE_SESSION._replace(before=np.empty(0, np.float32))


@inlined
def get_session_range(sequences: Sequences, window: Window, entry: int) -> tuple[int, int]:
    session = sequences.positions[entry]
    start = sequences.session_indptr[session] if len(window.before) else entry
    return start, sequences.session_indptr[session + 1]


@inlined
def prefetch_posting(sequences: Sequences, window: Window, posting: int) -> None:
    """Prefetch the window of a later posting, and for one still later the position that its window is found from."""
    last = len(sequences.postings) - 1
    prefetch(get_pointer(sequences.positions, sequences.postings[min(posting + 3 * PREFETCH_DISTANCE, last)]))
    entry = np.int64(sequences.postings[min(posting + PREFETCH_DISTANCE, last)])
    start, end = entry - len(window.before) // 2, entry + len(window.after) // 2
    if len(sequences.session_indptr):
        start, end = get_session_range(sequences, window, entry)
    for other in range(start, min(end + LINE_ENTRIES - 1, start + MAX_PREFETCH_ENTRIES), LINE_ENTRIES):
        prefetch(get_pointer(sequences.items, other))
        prefetch(get_pointer(sequences.weights, other))
        if len(sequences.session_indptr) == 0:
            prefetch(get_pointer(sequences.positions, other))


@inlined
def add_window(sequences: Sequences, window: Window, entry: int, columns: np.ndarray, sums: np.ndarray) -> tuple:
    """Add the pairs of `entry` to `sums[columns[other_item]]`, and return the range of entries in its window."""
    items, weights = get_pointer(sequences.items, 0), get_pointer(sequences.weights, 0)
    positions, before, after = get_pointer(sequences.positions, 0), window.before, window.after
    position, weight, start, end = positions[entry], weights[entry], entry, entry + 1
    if len(sequences.session_indptr):
        start, end = get_session_range(sequences, window, entry)
        for other in range(start, end):
            sums[columns[items[other]]] += weight * weights[other]
        sums[columns[items[entry]]] = 0
        return start, end
    while start > 0 and position - positions[start - 1] < len(before):
        start -= 1
        sums[columns[items[start]]] += weight * weights[start] * before[np.uint32(position - positions[start])]
    while end < len(sequences.items) and positions[end] - position < len(after):
        sums[columns[items[end]]] += weight * weights[end] * after[np.uint32(positions[end] - position)]
        end += 1
    return start, end


@kernel
def add_dense_rows(
    sequences: Sequences, window: Window, row_items: np.ndarray, columns: np.ndarray, sums: np.ndarray
) -> None:
    """Add each pair of `row_items[row]` and another item to `sums[row, columns[other]]`. A negative item is skipped."""
    for row in range(len(row_items)):
        item = row_items[row]
        if item >= 0:
            for posting in range(sequences.posting_indptr[item], sequences.posting_indptr[item + 1]):
                prefetch_posting(sequences, window, np.int64(posting))
                add_window(sequences, window, np.int64(sequences.postings[posting]), columns, sums[row])


@kernel
def select_top_pairs(
    sequences: Sequences,
    window: Window,
    first_item: int,
    columns: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
    spans: np.ndarray,
    buffers: TopKBuffers,
) -> None:
    """For each item from `first_item`, push every other item's column with its sum times `scales[column]`.

    `sums` is zero by column. `spans` has two columns, and a row for each posting of the most frequent item.
    """
    for row in range(len(buffers.lengths)):
        first = np.int64(sequences.posting_indptr[first_item + row])
        posting_count, term_count = np.int64(sequences.posting_indptr[first_item + row + 1]) - first, 0
        for index in range(posting_count):
            prefetch_posting(sequences, window, first + index)
            start, end = add_window(sequences, window, np.int64(sequences.postings[first + index]), columns, sums)
            spans[index, 0], spans[index, 1] = start, end
            term_count += end - start
        is_dense = term_count > len(sums)
        for index in range(1 if is_dense else posting_count):
            for other in range(0 if is_dense else spans[index, 0], len(sums) if is_dense else spans[index, 1]):
                column = np.uint32(other) if is_dense else columns[sequences.items[other]]
                score, sums[column] = float(sums[column] * scales[column]), 0
                if score > 0 and score >= buffers.thresholds.scores[row]:
                    push_candidate(buffers, row, score, column, 0)
