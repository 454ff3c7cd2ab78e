"""What the pair kernels share. Each compares a block of rows with later rows, for any measure.

Rows (the users or items compared) are sorted longest first, and a row's index in that order is its position.
A symmetric block also emits each pair as a candidate for the later row, which then need not compute it.
"""

from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import LANES, Pointer, allocate_on_stack, inlined, kernel
from pipelines.kernels.measures import MAX_ROUNDING_ERROR, compute_similarity
from pipelines.kernels.simd import find_positive_lanes
from pipelines.kernels.sparse import CsrArrays
from pipelines.kernels.top_k import Thresholds, TopKBuffers, is_better, push_candidate

CANDIDATE = np.dtype([("score", "f8"), ("position", "i4"), ("index", "i4"), ("overlap", "i4")], align=True)


class PairInputs(NamedTuple):
    """The inputs of every block, broadcast to each worker once."""

    measure: int
    rows: CsrArrays  # by position; values are multiples of `unit`
    postings: CsrArrays  # by column: the ascending positions of the rows that have it, dense rows excluded
    tie_order: np.ndarray  # by key: the row of the input matrix
    keys: np.ndarray  # by position: the tie rank, which is the index under which the row is listed
    scales: np.ndarray  # by position: see `compute_similarity`
    is_recommendable: np.ndarray  # by position: whether the row may be listed as a neighbour
    symmetric_count: int  # positions below this are in symmetric blocks
    unit: float
    max_run_length: int  # the number of shared columns that a 16-bit sum can take without overflow
    shrinkage: float
    min_overlap: int


@inlined
def score_lanes(
    measure: int,
    inputs: PairInputs,
    sums: Pointer,
    stride: int,
    scale: float,
    threshold: float,
    lanes: tuple[Pointer, Pointer, Pointer],
) -> int:
    """Compute one row's similarities to 64 others, whose (scales, thresholds, output similarities) are `lanes`.

    Returns a bit mask of the pairs that may reach the threshold of either row.
    """
    (scales, thresholds, similarities), flags = lanes, allocate_on_stack(np.float32, LANES)
    for lane in range(LANES):
        similarities[lane] = compute_similarity(measure, sums, lane, stride, scale, scales[lane], inputs.unit)
        # `apply_shrinkage`, rearranged to avoid its division.
        upper_bound = (similarities[lane] + MAX_ROUNDING_ERROR) * sums[lane]
        may_reach = upper_bound >= min(threshold, thresholds[lane]) * (sums[lane] + inputs.shrinkage)
        flags[lane] = may_reach & (sums[lane] >= inputs.min_overlap)
    return find_positive_lanes(flags)


@inlined
def emit_candidate(
    candidates: np.ndarray, count: int, thresholds: Thresholds, position: int, score: float, key: int, overlap: int
) -> int:
    """Append a candidate for the row at `position` if it beats that row's threshold, and return the new count."""
    candidate = candidates[count]
    candidate.score, candidate.position, candidate.index, candidate.overlap = score, position, key, overlap
    return count + is_better((score, key), (thresholds.scores[position], thresholds.indices[position]))


@kernel
def merge_candidates(buffers: TopKBuffers, rows: np.ndarray, candidates: np.ndarray) -> None:
    """Push `candidates` to `buffers`. `rows` maps a position to its row there."""
    for entry in range(len(candidates)):
        candidate = candidates[entry]
        push_candidate(buffers, rows[candidate.position], candidate.score, candidate.index, candidate.overlap)
