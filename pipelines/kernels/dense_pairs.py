"""The pair kernel for long rows: 64 rows form a dense byte panel, and each later row is multiplied by it with SIMD."""

from collections.abc import Callable
from functools import cache

import numpy as np

from pipelines.kernels.compiler import LANES, allocate_on_stack, find_lowest_bit, get_pointer, kernel, prefetch
from pipelines.kernels.measures import SUM_COUNTS, accumulate_column, apply_shrinkage, round_similarity
from pipelines.kernels.pairs import PairInputs, emit_candidate, score_lanes
from pipelines.kernels.scratch import get_aligned_view
from pipelines.kernels.top_k import Thresholds, TopKBuffers, push_candidate

MISSING = -128
PREFETCH_DISTANCE = 48  # about as many entries as a core accumulates during one cache miss


def compare_dense_block(
    inputs: PairInputs, start: int, buffers: TopKBuffers, thresholds: Thresholds, candidates: np.ndarray
) -> int:
    """Compare the 64 rows from position `start` with all later rows. Return the number of `candidates` emitted."""
    # The panel has one cache line per column.
    panel = get_aligned_view(np.full(len(inputs.postings.indptr) * LANES, MISSING, np.int8))
    return build_dense_kernel(inputs.measure)(inputs, start, buffers, thresholds, candidates, panel)


@cache
def build_dense_kernel(measure: int) -> Callable[..., int]:
    """Specialise the kernel for `measure`, so that its sums stay in registers."""
    sum_count = SUM_COUNTS[measure] * LANES

    @kernel
    def compare_dense(
        inputs: PairInputs,
        start: int,
        buffers: TopKBuffers,
        thresholds: Thresholds,
        candidates: np.ndarray,
        panel: np.ndarray,
    ) -> int:
        (indptr, indices, data), keys, scales = inputs.rows, inputs.keys, inputs.scales
        for lane in range(LANES):
            for entry in range(indptr[start + lane], indptr[start + lane + 1]):
                panel[indices[entry] * LANES + lane] = data[entry]
        sums, partial_sums = allocate_on_stack(np.float64, sum_count), allocate_on_stack(np.int16, sum_count)
        similarities = allocate_on_stack(np.float64, LANES)
        lanes = get_pointer(scales, start), get_pointer(buffers.thresholds.scores, 0), similarities
        last_entry, run_length, count = np.uint64(len(indices) - 1), np.uint64(inputs.max_run_length), 0
        for other in range(start + 1, len(keys)):
            for index in range(sum_count):
                sums[index] = 0
            for run_start in range(indptr[other], indptr[other + 1], run_length):
                for index in range(sum_count):
                    partial_sums[index] = 0
                for entry in range(run_start, min(run_start + run_length, indptr[other + 1])):
                    prefetch(get_pointer(panel, indices[min(entry + np.uint64(PREFETCH_DISTANCE), last_entry)] * LANES))
                    offset, b = indices[entry] * np.uint64(LANES), data[entry]
                    for lane in range(LANES):
                        a = panel[offset + np.uint64(lane)]
                        accumulate_column(measure, partial_sums, lane, LANES, a, b, a != MISSING)
                for index in range(sum_count):
                    sums[index] += partial_sums[index]

            mask = score_lanes(measure, inputs, sums, LANES, scales[other], thresholds.scores[other], lanes)
            if other - start < LANES:
                mask &= (1 << other - start) - 1
            while mask:
                lane, mask = find_lowest_bit(mask), mask & (mask - 1)
                score = apply_shrinkage(round_similarity(similarities[lane]), sums[lane], inputs.shrinkage)
                if inputs.is_recommendable[other]:
                    push_candidate(buffers, lane, score, keys[other], sums[lane])
                if inputs.is_recommendable[start + lane]:
                    count = emit_candidate(candidates, count, thresholds, other, score, keys[start + lane], sums[lane])
        return count

    return compare_dense
