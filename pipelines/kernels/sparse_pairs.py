"""The pair kernel for short rows: each visits only the rows that share a column with it, through the postings.

A row with few matches assigns each a slot, so that its sums are contiguous. A row with many matches uses the
position as the slot and scans all of them.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import (
    LANES,
    Pointer,
    allocate_on_stack,
    find_lowest_bit,
    get_pointer,
    inlined,
    kernel,
    prefetch,
    subroutine,
)
from pipelines.kernels.measures import PEARSON, SUM_COUNTS, accumulate_column, apply_shrinkage, round_similarity
from pipelines.kernels.pairs import PairInputs, emit_candidate, score_lanes
from pipelines.kernels.scratch import get_zeroed_buffer
from pipelines.kernels.top_k import Thresholds, TopKBuffers, push_candidate

FULL_SCAN_THRESHOLD = 1 / 8  # postings visited per row of the matrix, above which a full scan is faster than slots
MAX_PREFETCHED_POSTINGS = 4096  # of a row; more would evict each other from the cache
FLOATS_PER_CACHE_LINE = 8
MAX_SLOTS = 2**16 - 1
PEARSON_SUM_COUNT = SUM_COUNTS[PEARSON]
ACCUMULATOR_WIDTHS = SUM_COUNTS | {PEARSON: PEARSON_SUM_COUNT + 2}  # see `accumulate_posting`


class Accumulator(NamedTuple):
    """Scratch memory for one row. `sums` and `slots` are zero between rows."""

    sums: np.ndarray  # the first sum of every slot, then the second, and so on
    slots: np.ndarray  # by position, from 1
    positions: np.ndarray  # by slot


def compare_sparse_block(
    inputs: PairInputs, positions: np.ndarray, buffers: TopKBuffers, thresholds: Thresholds, candidates: np.ndarray
) -> int:
    """Compare the rows at `positions` with all later rows. Return the number of `candidates` emitted.

    If `candidates` is empty, compare instead the rows that are in no symmetric block with each other.
    """
    row_count = len(inputs.keys)
    capacity = (row_count // LANES + 2) * LANES
    accumulator = Accumulator(
        sums=get_zeroed_buffer(capacity * ACCUMULATOR_WIDTHS[inputs.measure], np.float64),
        slots=get_zeroed_buffer(row_count, np.uint16),
        positions=np.zeros(capacity, np.uint32),
    )
    return build_sparse_kernel(inputs.measure)(inputs, positions, buffers, thresholds, candidates, accumulator)


@cache
def build_sparse_kernel(measure: int) -> Callable[..., int]:
    width = ACCUMULATOR_WIDTHS[measure]

    @kernel
    def compare_sparse(
        inputs: PairInputs,
        positions: np.ndarray,
        buffers: TopKBuffers,
        thresholds: Thresholds,
        candidates: np.ndarray,
        accumulator: Accumulator,
    ) -> int:
        keys, scales, stride, count = inputs.keys, inputs.scales, len(accumulator.positions), 0
        is_symmetric, similarities = len(candidates) > 0, allocate_on_stack(np.float64, LANES)
        lane_scales, lane_thresholds = allocate_on_stack(np.float64, LANES), allocate_on_stack(np.float64, LANES)
        for lane in range(LANES):
            lane_thresholds[lane] = np.inf
        for row in range(len(positions)):
            position = positions[row]
            if not is_symmetric and position < inputs.symmetric_count:
                continue
            min_position = position + 1 if is_symmetric else inputs.symmetric_count
            is_full_scan = count_postings(inputs, position) > min(FULL_SCAN_THRESHOLD * len(keys), MAX_SLOTS)
            slot_count = accumulate_row(measure, inputs, position, min_position, is_full_scan, accumulator)
            for start in range(min_position // LANES * LANES if is_full_scan else 0, slot_count, LANES):
                sums, others = get_pointer(accumulator.sums, start), get_pointer(accumulator.positions, start)
                lanes = lane_scales, lane_thresholds, similarities
                if is_full_scan:
                    other_thresholds = get_pointer(thresholds.scores, start) if is_symmetric else lane_thresholds
                    lanes = get_pointer(scales, start), other_thresholds, similarities
                else:
                    for lane in range(LANES):
                        other = others[lane]
                        prefetch(get_pointer(keys, other))
                        lane_scales[lane], accumulator.slots[other] = scales[other], 0
                        if is_symmetric:
                            lane_thresholds[lane] = thresholds.scores[other]
                threshold = buffers.thresholds.scores[row]
                mask = score_lanes(measure, inputs, sums, stride, scales[position], threshold, lanes)
                while mask:
                    lane, mask = find_lowest_bit(mask), mask & (mask - 1)
                    other = np.uint32(start + lane if is_full_scan else others[lane])
                    score = apply_shrinkage(round_similarity(similarities[lane]), sums[lane], inputs.shrinkage)
                    if inputs.is_recommendable[other] and other != position:
                        push_candidate(buffers, row, score, keys[other], sums[lane])
                    if is_symmetric and inputs.is_recommendable[position]:
                        count = emit_candidate(candidates, count, thresholds, other, score, keys[position], sums[lane])
                for part in range(width):
                    for lane in range(LANES):
                        sums[part * stride + lane] = 0
        return count

    return compare_sparse


@inlined
def accumulate_row(
    measure: int, inputs: PairInputs, position: int, min_position: int, is_full_scan: bool, accumulator: Accumulator
) -> int:
    """Accumulate the row at `position` against the rows from `min_position` on. Return the number of slots used."""
    (indptr, indices, data), postings = inputs.rows, inputs.postings
    others, other_values = get_pointer(postings.indices, 0), get_pointer(postings.data, 0)
    sums, positions = get_pointer(accumulator.sums, 0), get_pointer(accumulator.positions, 0)
    slots, stride, match_count = accumulator.slots, len(accumulator.positions), 0
    for entry in range(indptr[position], indptr[position + 1]):
        a, end = np.float64(data[entry]), np.int64(postings.indptr[indices[entry] + 1])
        start = find_lower_bound(others, np.int64(postings.indptr[indices[entry]]), end, min_position)
        if is_full_scan:
            for posting in range(start, end):
                b = np.float64(other_values[posting])
                accumulate_posting(measure, sums, np.int64(others[posting]), stride, a, b)
        else:
            for posting in range(end - 1, start - 1, -1):  # short rows first: they tend to be the nearest
                other = others[posting]
                is_new = slots[other] == 0
                match_count += is_new
                slots[other] = slot = slots[other] + match_count * is_new
                positions[slot] = other
                accumulate_posting(measure, sums, slot, stride, a, np.float64(other_values[posting]))
    return len(slots) if is_full_scan else match_count + 1


@inlined
def accumulate_posting(measure: int, sums: Pointer, slot: int, stride: int, a: float, b: float) -> None:
    """Accumulate one shared column. Pearson stores a pair's first values and sums the differences from them.

    A constant row then has a variance of exactly zero, and large values lose no precision.
    """
    origin_a = origin_b = 0.0
    if measure == PEARSON:
        is_new, index = sums[slot] == 0, slot + PEARSON_SUM_COUNT * stride
        sums[index] = origin_a = sums[index] + a * is_new
        sums[index + stride] = origin_b = sums[index + stride] + b * is_new
    accumulate_column(measure, sums, slot, stride, a - origin_a, b - origin_b, True)


@inlined
def find_lower_bound(positions: Pointer, start: int, end: int, min_position: int) -> int:
    """Return the first index of the sorted `positions[start:end]` whose value is at least `min_position`."""
    size = end - start if min_position and start < end and positions[start] < min_position else 0
    while size > 1:
        start += size // 2 * (positions[start + size // 2] < min_position)
        size -= size // 2
    return start + size


@subroutine
def count_postings(inputs: PairInputs, position: int) -> int:
    """Count the postings of a row's columns, and prefetch them."""
    (indptr, indices, _), postings, count = inputs.rows, inputs.postings, 0
    for entry in range(indptr[position], indptr[position + 1]):
        start, end = np.int64(postings.indptr[indices[entry]]), np.int64(postings.indptr[indices[entry] + 1])
        length = len(range(start, end))
        prefetched_count = min(length, max(MAX_PREFETCHED_POSTINGS - count, 1))
        for posting in range(end - 1, end - 1 - prefetched_count, -FLOATS_PER_CACHE_LINE):
            prefetch(get_pointer(postings.indices, posting))
            prefetch(get_pointer(postings.data, posting))
        count += length
    return count
