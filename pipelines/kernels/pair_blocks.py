"""The tasks of a neighbour search, which run on the executor's workers."""

import numpy as np

from pipelines.kernels.compiler import LANES
from pipelines.kernels.dense_pairs import compare_dense_block
from pipelines.kernels.packed_pairs import compare_packed_block
from pipelines.kernels.pairs import CANDIDATE, PairInputs
from pipelines.kernels.sparse_pairs import compare_sparse_block
from pipelines.kernels.top_k import Ranking, Thresholds, TopKBuffers, allocate_buffers, finalize_buffers


def run_symmetric_blocks(
    inputs: PairInputs, starts: np.ndarray, dense_count: int, is_packed: bool, k: int, thresholds: Thresholds
) -> np.ndarray:
    """Return the candidates of the blocks at the positions `starts`. Those below `dense_count` use a dense kernel."""
    parts = [run_symmetric_block(inputs, int(start), start < dense_count, is_packed, k, thresholds) for start in starts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def run_symmetric_block(
    inputs: PairInputs, start: int, is_dense: bool, is_packed: bool, k: int, thresholds: Thresholds
) -> np.ndarray:
    """Compare the 64 rows from position `start` with all later rows. Return candidates for both, by position."""
    buffers = allocate_buffers(LANES, k)
    for block_column, column in zip(buffers.thresholds, thresholds, strict=True):
        block_column[:] = column[start : start + LANES]
    candidates = np.empty(LANES * (len(inputs.keys) - start + k), CANDIDATE)
    if is_dense:
        compare_block = compare_packed_block if is_packed else compare_dense_block
        count = compare_block(inputs, start, buffers, thresholds, candidates)
    else:
        count = compare_sparse_block(inputs, np.arange(start, start + LANES), buffers, thresholds, candidates)
    ranking = finalize_buffers(buffers)
    appended = candidates[count : count + len(ranking.indices)]
    appended["position"] = ranking.compute_row_indices() + start
    appended["score"], appended["index"], appended["overlap"] = ranking[1:]
    return candidates[: count + len(appended)]


def run_final_block(inputs: PairInputs, positions: np.ndarray, k: int, merged: TopKBuffers) -> Ranking:
    """Add to `merged` the pairs that no symmetric block covered, and return the lists of the rows at `positions`."""
    buffers = allocate_buffers(len(positions), k)._replace(thresholds=merged.thresholds, lengths=merged.lengths)
    for column, merged_column in zip(buffers[2:], merged[2:], strict=True):
        column[:, : merged_column.shape[1]] = merged_column
    compare_sparse_block(inputs, positions, buffers, buffers.thresholds, np.empty(0, CANDIDATE))
    return finalize_rows(buffers, inputs.tie_order)


def finalize_rows(buffers: TopKBuffers, tie_order: np.ndarray) -> Ranking:
    """Return the sorted lists of `buffers`, with rows of the input matrix instead of tie ranks."""
    ranking = finalize_buffers(buffers)
    return ranking._replace(indices=tie_order.take(ranking.indices))


def copy_buffer_rows(buffers: TopKBuffers, rows: np.ndarray) -> TopKBuffers:
    """Copy some rows of `buffers` without their unused capacity, as the `merged` argument of `run_final_block`."""
    max_length = buffers.lengths[rows].max()
    thresholds = Thresholds(*(column[rows] for column in buffers.thresholds))
    return TopKBuffers(thresholds, buffers.lengths[rows], *(column[rows, :max_length] for column in buffers[2:]))
