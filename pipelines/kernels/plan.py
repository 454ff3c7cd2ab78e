"""Chooses the kernel for each block of rows. Every plan gives the same result, so this affects only speed."""

from math import ceil
from typing import NamedTuple

import numpy as np

from pipelines.kernels.compiler import LANES, kernel
from pipelines.kernels.sparse import CsrArrays

# Costs in approximate nanoseconds.
DENSE_ENTRY_COST, DENSE_ROW_COST, PACKED_COST_FACTOR = 1.6, 20, 0.5
POSTING_COST, SLOT_COST, SCAN_COST = 0.8, 3, 0.3
CANDIDATE_COST, BLOCK_COST = 30, 50_000

STAGE_GROWTH = 1.05  # thresholds rise with the logarithm of the blocks done, so they can be copied this rarely
MAX_BLOCKS_PER_TASK = 16


class Plan(NamedTuple):
    """Positions below `symmetric_count` are in symmetric blocks, and those below `dense_count` use a dense kernel."""

    dense_count: int
    symmetric_count: int
    posting_counts: np.ndarray  # by position: the entries of later rows in the row's columns


def make_plan(rows: CsrArrays, column_count: int, k: int, is_packed: bool, symmetric_count: int | None) -> Plan:
    """Return the plan of least estimated cost. `symmetric_count`, a multiple of 64, is chosen too if it is None."""
    row_count = len(rows.indptr) - 1
    posting_counts = np.zeros(row_count, np.int64)
    count_later_postings(rows.indptr, rows.indices, np.zeros(column_count, np.int32), posting_counts)
    starts = np.arange((row_count if symmetric_count is None else symmetric_count) // LANES) * LANES
    block_postings = posting_counts[: len(starts) * LANES].reshape(-1, LANES).sum(axis=1)
    later_rows, later_entries = row_count - starts, len(rows.indices) - rows.indptr[starts].astype(np.int64)
    sparse_costs = block_postings * POSTING_COST
    sparse_costs += np.minimum(block_postings * SLOT_COST, later_rows * LANES * SCAN_COST)
    dense_costs = (later_entries + column_count) * DENSE_ENTRY_COST + later_rows * DENSE_ROW_COST
    dense_savings = sparse_costs - dense_costs * (PACKED_COST_FACTOR if is_packed else 1)
    dense_blocks = find_best_prefix(dense_savings) if rows.data.dtype == np.int8 else 0
    dense_savings[dense_blocks:] = 0

    if symmetric_count is None:
        # A symmetric block saves later rows its work, but emits candidates, at a rate that falls as thresholds rise.
        pair_counts = np.cumsum(np.minimum(block_postings, later_rows * LANES))
        candidate_counts = np.diff(row_count * k * np.log1p(pair_counts / (row_count * k)), prepend=0)
        overheads = candidate_counts * CANDIDATE_COST + 2 * row_count + BLOCK_COST
        symmetric_count = find_best_prefix(sparse_costs + dense_savings - overheads) * LANES
    return Plan(min(dense_blocks * LANES, symmetric_count), symmetric_count, posting_counts)


def find_best_prefix(savings: np.ndarray) -> int:
    """Return the length of the prefix of `savings` with the largest sum."""
    return int(np.argmax(np.cumulative_sum(savings, include_initial=True)))


def split_into_stages(blocks: np.ndarray, worker_count: int) -> list[list[np.ndarray]]:
    """Group `blocks` into stages, each of which shares one copy of the thresholds, and each stage into tasks."""
    stages, start = [], 0
    while start < len(blocks):
        stage = blocks[start : max(int(start * STAGE_GROWTH), start + 1)]
        task_count = max(min(worker_count, len(stage)), ceil(len(stage) / MAX_BLOCKS_PER_TASK))
        stages.append(np.array_split(stage, task_count))
        start += len(stage)
    return stages


@kernel
def count_later_postings(
    indptr: np.ndarray, indices: np.ndarray, column_counts: np.ndarray, posting_counts: np.ndarray
) -> None:
    for position in range(len(posting_counts) - 1, -1, -1):
        total = 0
        for entry in range(indptr[position], indptr[position + 1]):
            total += column_counts[indices[entry]]
            column_counts[indices[entry]] += 1
        posting_counts[position] = total
