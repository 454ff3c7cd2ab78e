"""The loops that combine several item-to-item tables: their weighted union, and their scores for given candidates."""

from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import Pointer, get_pointer, inlined, kernel
from pipelines.kernels.row_sort import SortBuffers, sort_keys
from pipelines.kernels.scoring import PROFILE_COUNT, Queries
from pipelines.kernels.sparse import CsrArrays


class MergeBuffers(NamedTuple):
    """Scratch arrays. A slot is the position of a column in the union of one row."""

    slots: np.ndarray  # by column: 1 + its slot, and zero between rows
    columns: np.ndarray  # by slot, like the next two
    sums: np.ndarray  # (profile_count, slot_count), and zero between rows
    magnitudes: np.ndarray  # the bits of a float32, which are in the order of its value
    sort: SortBuffers


@kernel
def merge_rows(
    stacked: CsrArrays, factors: np.ndarray, row_length: int, buffers: MergeBuffers, merged: CsrArrays
) -> None:
    """Write the weighted union of several tables to `merged`, with each row in descending order of its first profile.

    A row keeps its `row_length` largest non-zero entries by total magnitude, and any that tie with the last.

    Args:
        stacked: The tables' rows, one table after the other.
        factors: (table_count, column_count, profile_count): what multiplies an entry.
    """
    row_count, profile_count, end = len(merged.indptr) - 1, np.uint64(factors.shape[2]), np.uint64(0)
    slots, columns, sums, magnitudes, sort = buffers
    for row in range(row_count):
        length = np.uint32(0)
        for table in range(len(factors)):
            stacked_row, table_factors = table * row_count + row, factors[table]
            for term in range(stacked.indptr[stacked_row], stacked.indptr[stacked_row + 1]):
                column, is_new = stacked.indices[term], slots[stacked.indices[term]] == 0
                columns[length], length = column, np.uint32(length + is_new)
                slots[column] = slot = length if is_new else slots[column]
                for profile in range(profile_count):
                    sums[profile, np.uint32(slot - 1)] += table_factors[column, profile] * stacked.data[term]
        for slot in range(length):
            magnitude = np.float32(0)
            for profile in range(profile_count):
                magnitude += abs(sums[profile, slot])
            slots[columns[slot]], magnitudes[slot] = 0, np.float32(magnitude).view(np.int32)

        threshold, kept_count = find_threshold(get_pointer(magnitudes, 0), length, row_length), np.uint64(0)
        for slot in range(length):
            bits = np.float32(sums[0, slot]).view(np.int32)
            sort.keys[kept_count] = np.uint32(bits ^ (~bits >> 31 & 0x7FFFFFFF))  # ascends as the value descends
            merged.indices[end + kept_count] = slot
            kept_count += np.uint64(magnitudes[slot] >= threshold)
        sort_keys(sort, np.int64(kept_count))
        for rank in range(kept_count):
            sort.order[rank] = merged.indices[end + sort.order[rank]]
        for rank in range(kept_count):
            merged.indices[end + rank] = columns[sort.order[rank]]
        for profile in range(profile_count):
            for rank in range(kept_count):
                merged.data[profile, end + rank] = sums[profile, sort.order[rank]]
            for slot in range(length):
                sums[profile, slot] = 0
        merged.indptr[row + 1] = end = end + kept_count


@inlined
def find_threshold(values: Pointer, length: int, count: int) -> np.int32:
    """Return a positive int32 that the `count` largest positive `values` reach, and no other unless it ties."""
    threshold = np.int32(0)
    for bit in range(30, -1, -1):
        proposed, reached_count = np.int32(threshold | 1 << bit), np.int32(0)
        for slot in range(length):
            reached_count = np.int32(reached_count + (values[slot] >= proposed))
        threshold = proposed if reached_count >= count else threshold
        if reached_count == count:
            break
    return np.int32(threshold + (threshold == 0))


@kernel
def gather_scores(
    queries: Queries,
    table: CsrArrays,
    is_selected: np.ndarray,
    candidates: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each selected row's scores for `candidates[row]` to `out[row, candidate, profile]`.

    `sums` is scratch memory of the shape (column_count, PROFILE_COUNT).
    """
    for row in range(len(candidates)):
        if not is_selected[row]:
            continue
        for slot in range(candidates.shape[1]):
            for profile in range(PROFILE_COUNT):
                sums[candidates[row, slot], profile] = 0
        for entry in range(queries.indptr[row], queries.indptr[row + 1]):
            source = queries.indices[entry]
            first, second, third = queries.weights[entry, 0], queries.weights[entry, 1], queries.weights[entry, 2]
            minimum = 0 if first < 0 else -np.inf
            for term in range(table.indptr[source], table.indptr[source + 1]):
                column, value = table.indices[term], max(table.data[term], minimum)
                sums[column, 0] += first * value
                if second != 0:
                    sums[column, 1] += second * value
                    sums[column, 2] += third * value
        for slot in range(candidates.shape[1]):
            for profile in range(PROFILE_COUNT):
                out[row, slot, profile] = sums[candidates[row, slot], profile]
