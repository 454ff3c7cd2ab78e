"""Top-k selection per row, by descending score and then ascending index, independent of the order of insertion.

A candidate that beats its row's threshold is appended. A full buffer is trimmed to about k, which raises the
threshold. That is faster than a heap: an append touches one cache line, and trimming is counting, which vectorises.
An index may be pushed to a row only once.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import Pointer, get_pointer, inlined, kernel, subroutine

SLACK_DIVISOR = 6  # a trim may keep k / 6 extra candidates, which halves the search for a pivot
PIVOT_STRIDE = 1_000_003  # a prime, so stepping by it visits a whole buffer in an unsorted order


class Thresholds(NamedTuple):
    """For each row, the candidate that a new one must beat."""

    scores: np.ndarray
    indices: np.ndarray


class TopKBuffers(NamedTuple):
    """Unsorted candidates. The last three arrays have the shape (row_count, 2 * k)."""

    thresholds: Thresholds
    lengths: np.ndarray
    scores: np.ndarray
    indices: np.ndarray
    payload: np.ndarray


class Ranking(NamedTuple):
    """Concatenated lists, one per row, each best first. `payload` is an int32 per entry: an overlap or a reason."""

    lengths: np.ndarray
    scores: np.ndarray
    indices: np.ndarray
    payload: np.ndarray

    def compute_indptr(self) -> np.ndarray:
        return np.cumulative_sum(self.lengths, dtype=np.int32, include_initial=True)

    def compute_row_indices(self) -> np.ndarray:
        """Return the row of each entry."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def compute_ranks(self) -> np.ndarray:
        """Return the rank of each entry in its row, from 1."""
        return np.arange(1, len(self.indices) + 1, dtype=np.int32) - np.repeat(self.compute_indptr()[:-1], self.lengths)

    def filter_entries(self, mask: np.ndarray) -> "Ranking":
        if mask.all():
            return self
        lengths = np.diff(np.cumulative_sum(mask, dtype=np.int32, include_initial=True)[self.compute_indptr()])
        return Ranking(lengths, self.scores[mask], self.indices[mask], self.payload[mask])

    def truncate_rows(self, k: int) -> "Ranking":
        """Keep the first `k` entries of each row."""
        return self if self.lengths.max(initial=0) <= k else self.filter_entries(self.compute_ranks() <= k)

    def take_rows(self, rows: np.ndarray) -> "Ranking":
        """Return a ranking whose row i is a copy of row `rows[i]`."""
        result = allocate_ranking(len(rows), self.lengths[rows].sum())
        result.lengths[:] = self.lengths[rows]
        _copy_rows(self, self.compute_indptr()[rows], result)
        return result

    def to_csr(self, column_count: int) -> csr_array:
        """Return the scores as a matrix whose rows stay in rank order."""
        return csr_array((self.scores, self.indices, self.compute_indptr()), shape=(len(self.lengths), column_count))


def allocate_buffers(row_count: int, k: int) -> TopKBuffers:
    thresholds = Thresholds(np.full(row_count, -np.inf), np.zeros(row_count, np.int32))
    indices, payload = np.empty((2, row_count, 2 * k), np.int32)
    return TopKBuffers(thresholds, np.zeros(row_count, np.int32), np.empty((row_count, 2 * k)), indices, payload)


def allocate_ranking(row_count: int, capacity: int = 0) -> Ranking:
    """Return a ranking of empty rows with `capacity` uninitialised entries."""
    indices, payload = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    return Ranking(np.zeros(row_count, np.int32), np.empty(capacity), indices, payload)


def join_rankings(parts: Iterable[Ranking], row_count: int, k: int) -> Ranking:
    """Concatenate the rows of `parts`, releasing each once copied. Unused capacity is never paged in."""
    result, row, end = allocate_ranking(row_count, row_count * k), 0, 0
    for part in parts:
        result.lengths[row : row + len(part.lengths)] = part.lengths
        for column, entries in zip(result[1:], part[1:], strict=True):
            column[end : end + len(entries)] = entries
        row, end = row + len(part.lengths), end + len(part.indices)
    return Ranking(result.lengths, *(column[:end] for column in result[1:]))


@inlined
def is_better(first: tuple[float, int], second: tuple[float, int]) -> bool:
    """Compare two (score, index) pairs."""
    return (first[0] > second[0]) | ((first[0] == second[0]) & (first[1] < second[1]))


@inlined
def get_buffer_pointers(buffers: TopKBuffers, row: int) -> tuple[Pointer, Pointer, Pointer]:
    """Return pointers to the scores, indices and payload of `row`."""
    start = row * buffers.scores.shape[1]
    return get_pointer(buffers.scores, start), get_pointer(buffers.indices, start), get_pointer(buffers.payload, start)


@inlined
def count_better(scores: Pointer, indices: Pointer, length: int, candidate: tuple[float, int]) -> np.int32:
    count = np.int32(0)
    for slot in range(length):
        count = np.int32(count + is_better((scores[slot], indices[slot]), candidate))
    return count


@subroutine
def trim_buffer(buffers: TopKBuffers, row: int) -> None:
    """Find a pivot whose rank is k or slightly more, make it the threshold, and drop the candidates that it beats."""
    scores, indices, payload = get_buffer_pointers(buffers, row)
    length, k = buffers.lengths[row], buffers.scores.shape[1] // 2
    max_length = k + k // SLACK_DIVISOR
    if length <= max_length:
        return
    upper, lower, slot, stride = (np.inf, np.int32(0)), (-np.inf, np.int32(0)), 0, PIVOT_STRIDE % length
    while True:
        pivot = scores[slot], indices[slot]
        if is_better(upper, pivot) & is_better(pivot, lower):
            rank = count_better(scores, indices, length, pivot) + 1
            if k <= rank <= max_length:
                break
            upper, lower = (pivot, lower) if rank < k else (upper, pivot)
        slot += stride - length if slot + stride >= length else stride
    buffers.thresholds.scores[row], buffers.thresholds.indices[row] = pivot
    kept_count = 0
    for slot in range(length):
        score, index = scores[slot], indices[slot]
        scores[kept_count], indices[kept_count], payload[kept_count] = score, index, payload[slot]
        kept_count += not is_better(pivot, (score, index))
    buffers.lengths[row] = kept_count


@inlined
def push_candidate(buffers: TopKBuffers, row: int, score: float, index: int, value: int) -> None:
    """Add a candidate with the payload `value` to `row`, if it beats the row's threshold."""
    scores, indices, payload = get_buffer_pointers(buffers, row)
    thresholds, unsigned_row = buffers.thresholds, np.uint64(row)
    length = buffers.lengths[unsigned_row]
    scores[length], indices[length], payload[length] = score, index, value
    threshold = thresholds.scores[unsigned_row], thresholds.indices[unsigned_row]
    buffers.lengths[unsigned_row] += is_better((score, index), threshold)
    if buffers.lengths[unsigned_row] == buffers.scores.shape[1]:
        trim_buffer(buffers, np.int64(row))


def finalize_buffers(buffers: TopKBuffers) -> Ranking:
    """Return each row's best k candidates, sorted."""
    lengths = np.minimum(buffers.lengths, buffers.scores.shape[1] // 2)
    ranking = allocate_ranking(len(lengths), lengths.sum())
    _sort_buffers(buffers, ranking, *np.zeros((2, buffers.scores.shape[1]), np.int64))
    return ranking


@kernel
def _sort_buffers(buffers: TopKBuffers, ranking: Ranking, keys: np.ndarray, order: np.ndarray) -> None:
    """Sort by counting on 64-bit keys of a float32 score and the index, then correct that order by insertion."""
    k, end = buffers.scores.shape[1] // 2, 0
    key_pointer, slots = get_pointer(keys, 0), get_pointer(order, 0)
    for row in range(len(buffers.lengths)):
        trim_buffer(buffers, row)
        (scores, indices, payload), length = get_buffer_pointers(buffers, row), buffers.lengths[row]
        for slot in range(length):
            bits = np.int64(np.float32(scores[slot] + 0.0).view(np.int32))
            key_pointer[slot] = ((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32) - indices[slot]
        for slot in range(length):
            offset = 0
            for other in range(length):
                offset += key_pointer[other] > key_pointer[slot]
            slots[offset] = slot
        for offset in range(1, length):
            slot = slots[offset]
            while offset and scores[slot] > scores[slots[offset - 1]]:
                slots[offset], offset = slots[offset - 1], offset - 1
            slots[offset] = slot
        ranking.lengths[row] = min(length, k)
        for offset in range(ranking.lengths[row]):
            entry, slot = np.uint64(end + offset), slots[offset]
            ranking.scores[entry], ranking.indices[entry] = scores[slot], indices[slot]
            ranking.payload[entry] = payload[slot]
        end += ranking.lengths[row]


@kernel
def _copy_rows(source: Ranking, starts: np.ndarray, target: Ranking) -> None:
    end = 0
    for row in range(len(starts)):
        for entry in range(starts[row], starts[row] + target.lengths[row]):
            target.scores[end], target.indices[end] = source.scores[entry], source.indices[entry]
            target.payload[end] = source.payload[entry]
            end += 1
