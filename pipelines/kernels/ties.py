"""Orders the neighbours that have equal scores by the similarity of their content to the row's."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import kernel, subroutine
from pipelines.kernels.duplicates import DuplicateGroups
from pipelines.kernels.scratch import get_zeroed_buffer
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays
from pipelines.kernels.top_k import Ranking, TopKBuffers, allocate_buffers, finalize_buffers, push_candidate

MAX_DUPLICATES_SCANNED = 2_000  # per row, so that the work is linear in the size of a group
CONTENT_RESOLUTION = 2**20  # content similarities are rounded to this many steps, so that equal ones tie


class TieInputs(NamedTuple):
    features: CsrArrays
    feature_count: int
    groups: DuplicateGroups
    tie_ranks: np.ndarray


def sort_ties_by_content(search: NeighbourSearch, ranking: Ranking, features: csr_array) -> None:
    """Reorder `ranking`, a result of `search`, in place. `features` has a non-negative unit vector for each row.

    The last entry of a list ties with its unlisted duplicates, so those compete for the last entries too.
    """
    inputs = TieInputs(get_csr_arrays(features.astype(np.float32)), features.shape[1], search.groups, search.tie_ranks)
    shared, indptr = search.executor.broadcast(inputs), ranking.compute_indptr()
    ranges = search.executor.split_rows(ranking.lengths, search.k)
    entry_ranges = [slice(indptr[start], indptr[end]) for start, end in ranges]
    blocks = (
        (shared, start, search.k, Ranking(ranking.lengths[start:end], *(column[entries] for column in ranking[1:])))
        for (start, end), entries in zip(ranges, entry_ranges, strict=True)
    )
    results = search.executor.map(run_tie_block, blocks, len(ranges), "Breaking ties")
    for entries, (tie_ranks, overlaps) in zip(entry_ranges, results, strict=True):
        ranking.indices[entries], ranking.payload[entries] = search.tie_order[tie_ranks], overlaps


def run_tie_block(inputs: TieInputs, start_row: int, k: int, ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    """Return the tie ranks and overlaps of the reordered entries."""
    buffers = allocate_buffers(len(ranking.lengths), k)
    push_by_content(inputs, start_row, ranking, buffers, get_zeroed_buffer(inputs.feature_count, np.float32))
    reordered = finalize_buffers(buffers)
    return reordered.indices, reordered.payload


@kernel
def push_by_content(
    inputs: TieInputs, start_row: int, ranking: Ranking, buffers: TopKBuffers, weights: np.ndarray
) -> None:
    """Push each entry with its content similarity, less 2 for every higher score in its list."""
    (indptr, terms, values), groups = inputs.features, inputs.groups
    k, end = buffers.scores.shape[1] // 2, 0
    for block_row in range(len(ranking.lengths)):
        row, start, end = start_row + block_row, end, end + ranking.lengths[block_row]
        for entry in range(indptr[row], indptr[row + 1]):
            weights[terms[entry]] = values[entry]
        scan_start = scan_end = 0
        if end - start == k:
            last = ranking.indices[end - 1]
            scan_count = max(MAX_DUPLICATES_SCANNED, k + 1)
            # A row in the group scans around its own offset, where the ids are most alike.
            centre = groups.offsets[row] if groups.starts[row] == groups.starts[last] else 0
            scan_start = max(min(centre - scan_count // 2, groups.ends[last] - scan_count), groups.starts[last])
            scan_end = min(scan_start + scan_count, groups.ends[last])
        penalty = 0.0
        for entry in range(start, end + scan_end - scan_start):
            if entry < end:
                other, overlap = ranking.indices[entry], ranking.payload[entry]
                penalty += 2 * (entry > start and ranking.scores[entry] != ranking.scores[entry - 1])
                is_skipped = scan_end > 0 and groups.starts[other] == groups.starts[ranking.indices[end - 1]]
            else:
                other, overlap = groups.members[scan_start + entry - end], ranking.payload[end - 1]
                is_skipped = other == row
            if not is_skipped:
                score = compute_content_similarity(inputs.features, other, weights) - penalty
                push_candidate(buffers, block_row, score, inputs.tie_ranks[other], overlap)
        for entry in range(indptr[row], indptr[row + 1]):
            weights[terms[entry]] = 0


@subroutine
def compute_content_similarity(features: CsrArrays, row: int, weights: np.ndarray) -> float:
    total = 0.0
    for entry in range(features.indptr[row], features.indptr[row + 1]):
        total += features.data[entry] * weights[features.indices[entry]]
    return np.rint(total * CONTENT_RESOLUTION) / CONTENT_RESOLUTION
