"""The dense pair kernel for the common case: Jaccard, or cosine of values that are 1 to 15 units.

It does the work of `dense_pairs` in packed 8-bit arithmetic, and filters pairs in float32 before scoring them exactly.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from pipelines.kernels.compiler import LANES, allocate_on_stack, find_lowest_bit, get_pointer, kernel, prefetch
from pipelines.kernels.measures import JACCARD, apply_shrinkage, compute_similarity, round_similarity
from pipelines.kernels.pairs import PairInputs, emit_candidate
from pipelines.kernels.scratch import get_aligned_view
from pipelines.kernels.simd import WORDS, add_byte_products, count_nonzero_bytes, find_positive_lanes
from pipelines.kernels.top_k import Thresholds, TopKBuffers, push_candidate

MAX_PACKED_VALUE = 15  # the product of two values fits a byte
MAX_PACKED_ROW_LENGTH = (2**31 - 1) // MAX_PACKED_VALUE**2  # a dot product fits an int32
RUN_LENGTH = 255  # entries after which the 8-bit counts are added to the totals
FLOAT32_MARGIN = 1e-5  # exceeds the rounding error of the filter, as similarities are at most 1
PREFETCH_DISTANCE = 48


def compare_packed_block(
    inputs: PairInputs, start: int, buffers: TopKBuffers, thresholds: Thresholds, candidates: np.ndarray
) -> int:
    """Compare the 64 rows from position `start` with all later rows. Return the number of `candidates` emitted."""
    panel = get_aligned_view(np.zeros(len(inputs.postings.indptr) * LANES, np.int8))  # one cache line per column
    return build_packed_kernel(inputs.measure)(inputs, start, buffers, thresholds, candidates, panel)


@cache
def build_packed_kernel(measure: int) -> Callable[..., int]:
    @kernel
    def compare_packed(
        inputs: PairInputs,
        start: int,
        buffers: TopKBuffers,
        thresholds: Thresholds,
        candidates: np.ndarray,
        panel: np.ndarray,
    ) -> int:
        (indptr, indices, data), keys, scales = inputs.rows, inputs.keys, inputs.scales
        lane_scales, lane_thresholds = allocate_on_stack(np.float32, LANES), allocate_on_stack(np.float32, LANES)
        for lane in range(LANES):
            lane_scales[lane], lane_thresholds[lane] = scales[start + lane], buffers.thresholds.scores[lane]
            byte = 2 * (lane % WORDS) + lane // WORDS  # the first 32 lanes are the low bytes of the words
            for entry in range(indptr[start + lane], indptr[start + lane + 1]):
                panel[indices[entry] * LANES + byte] = data[entry]
        overlaps, dots = allocate_on_stack(np.int32, LANES), allocate_on_stack(np.int32, LANES)
        counts, products = allocate_on_stack(np.uint16, WORDS), allocate_on_stack(np.uint16, WORDS)
        high_products, margins = allocate_on_stack(np.uint16, WORDS), allocate_on_stack(np.float32, LANES)
        sums, shrinkage, count = allocate_on_stack(np.float64, 2), np.float32(inputs.shrinkage), 0
        columns, values, last_entry = get_pointer(indices, 0), get_pointer(data, 0), len(indices) - 1
        for other in range(start + 1, len(keys)):
            for lane in range(LANES):
                overlaps[lane] = dots[lane] = 0
            end = np.int64(indptr[other + 1])
            for run_start in range(np.int64(indptr[other]), end, RUN_LENGTH):
                for word in range(WORDS):
                    counts[word] = products[word] = high_products[word] = 0
                for entry in range(run_start, min(run_start + RUN_LENGTH, end)):  # type: ignore[call-overload]
                    prefetch(get_pointer(panel, columns[min(entry + PREFETCH_DISTANCE, last_entry)] * LANES))
                    line = get_pointer(panel, columns[entry] * LANES)
                    count_nonzero_bytes(counts, line)
                    if measure != JACCARD:
                        add_byte_products(products, high_products, line, values[entry])
                for word in range(WORDS):
                    overlaps[word] += counts[word] & 255
                    overlaps[WORDS + word] += counts[word] >> 8
                    dots[word] += np.uint16(products[word] - 256 * high_products[word])
                    dots[WORDS + word] += high_products[word]

            scale, threshold = np.float32(scales[other]), np.float32(thresholds.scores[other])
            for lane in range(LANES):
                overlap = np.float32(overlaps[lane])
                if measure == JACCARD:
                    estimate = overlap / (scale + lane_scales[lane] - overlap)
                else:
                    estimate = np.float32(dots[lane]) * scale * lane_scales[lane]
                # A pair with no overlap has a margin of at most 0, since the threshold is raised to 0.
                lowest = max(min(threshold, lane_thresholds[lane]), np.float32(0))
                margins[lane] = (estimate + np.float32(FLOAT32_MARGIN)) * overlap - lowest * (overlap + shrinkage)
            mask = find_positive_lanes(margins)
            if other - start < LANES:
                mask &= (1 << other - start) - 1
            while mask:
                lane, mask = find_lowest_bit(mask), mask & (mask - 1)
                sums[0], sums[1] = overlaps[lane], dots[lane]
                if sums[0] < inputs.min_overlap:
                    continue
                similarity = compute_similarity(measure, sums, 0, 1, scales[other], scales[start + lane], inputs.unit)
                score = apply_shrinkage(round_similarity(similarity), sums[0], inputs.shrinkage)
                if inputs.is_recommendable[other]:
                    push_candidate(buffers, lane, score, keys[other], sums[0])
                    lane_thresholds[lane] = buffers.thresholds.scores[lane]
                if inputs.is_recommendable[start + lane]:
                    count = emit_candidate(candidates, count, thresholds, other, score, keys[start + lane], sums[0])
        return count

    return compare_packed
