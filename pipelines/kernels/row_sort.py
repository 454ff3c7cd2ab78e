"""Sorts each row of a CSR matrix separately by integer keys, which is much faster than one sort of all entries."""

from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import allocate_on_stack, get_pointer, kernel, subroutine

RADIX_BITS, RADIX = 8, 256


class RowOrder(NamedTuple):
    order: np.ndarray  # the entries, by row, then by ascending key, then in their given order
    larger_counts: np.ndarray  # by entry: how many keys of its row are larger
    tie_sizes: np.ndarray  # by entry: how many keys of its row are equal, its own included


class SortBuffers(NamedTuple):
    """Scratch arrays for one row."""

    keys: np.ndarray
    order: np.ndarray
    spare: np.ndarray


def allocate_sort_buffers(capacity: int) -> SortBuffers:
    return SortBuffers(np.empty(capacity, np.uint64), np.empty(capacity, np.uint32), np.empty(capacity, np.uint32))


def sort_rows(indptr: np.ndarray, values: np.ndarray, resolution: int = 1) -> RowOrder:
    """Order each row by its keys, which are the int64 `values` divided by `resolution` and rounded down."""
    result, indptr = RowOrder(*np.empty((3, len(values)), np.int32)), indptr.astype(np.int64)
    _sort_rows(indptr, values, resolution, allocate_sort_buffers(np.diff(indptr).max(initial=0)), result)
    return result


@kernel
def _sort_rows(indptr: np.ndarray, values: np.ndarray, resolution: int, buffers: SortBuffers, result: RowOrder) -> None:
    keys, slots = get_pointer(buffers.keys, 0), get_pointer(buffers.order, 0)
    for row in range(len(indptr) - 1):
        start, length = indptr[row], indptr[row + 1] - indptr[row]
        row_values, order = get_pointer(values, start), get_pointer(result.order, start)
        larger_counts, tie_sizes = get_pointer(result.larger_counts, start), get_pointer(result.tie_sizes, start)
        for slot in range(length):
            keys[slot] = np.uint64(row_values[slot] // resolution) ^ np.uint64(1 << 63)  # keeps the order of signs
        sort_keys(buffers, length)
        tie_start = 0
        for end in range(1, length + 1):
            if end == length or keys[slots[end]] != keys[slots[tie_start]]:
                for rank in range(tie_start, end):
                    order[rank] = start + slots[rank]
                    larger_counts[slots[rank]], tie_sizes[slots[rank]] = length - end, end - tie_start
                tie_start = end


@subroutine
def sort_keys(buffers: SortBuffers, length: int) -> None:
    """Write the indices that sort the first `length` keys to `buffers.order`, by a stable radix sort."""
    keys, offsets = get_pointer(buffers.keys, 0), allocate_on_stack(np.uint32, RADIX)
    order, spare, differing_bits = get_pointer(buffers.order, 0), get_pointer(buffers.spare, 0), np.uint64(0)
    for slot in range(length):
        order[slot] = slot
        differing_bits |= keys[slot] ^ keys[0]
    for shift in range(0, 64, RADIX_BITS):
        if np.uint8(differing_bits >> shift):
            for digit in range(RADIX):
                offsets[digit] = 0
            for slot in range(length):
                spare[slot] = order[slot]
                offsets[np.uint8(keys[slot] >> shift)] += 1
            end = np.uint32(0)
            for digit in range(RADIX):
                offsets[digit], end = end, np.uint32(end + offsets[digit])
            for rank in range(length):
                bucket = np.uint8(keys[spare[rank]] >> shift)
                order[offsets[bucket]] = spare[rank]
                offsets[bucket] += 1
