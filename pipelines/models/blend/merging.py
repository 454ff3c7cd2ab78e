"""Merges the components into one weight table with a value per history profile."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.blending import MergeBuffers, merge_rows
from pipelines.kernels.executor import Executor
from pipelines.kernels.products import join_tables
from pipelines.kernels.row_sort import allocate_sort_buffers
from pipelines.kernels.scratch import get_zeroed_buffer
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays
from pipelines.models.blend.weights import Weights
from pipelines.models.history import PROFILES

BLOCK_ENTRIES = 300_000


class MergeInputs(NamedTuple):
    tables: list[CsrArrays]
    factors: np.ndarray
    row_length: int


def merge_tables(
    tables: Mapping[str, csr_array],
    row_count: int,
    weights: Weights,
    column_factors: np.ndarray,
    row_length: int,
    executor: Executor,
) -> CsrArrays:
    """Return a sorted weight table that keeps about the `row_length` largest weights of each row.

    Args:
        column_factors: (item_count, 2): what multiplies the plain and the `rare` pair weights for each target.
    """
    # Without order only the first profile has weights, and the table needs no other.
    profiles = PROFILES if any(name.split(".")[1] in PROFILES[1:] for name in weights) else PROFILES[:1]
    if not tables or not row_count:
        indptr = np.zeros(row_count + 1, np.uint64)
        return CsrArrays(indptr, np.empty(0, np.uint32), np.empty((len(profiles), 0), np.float32))
    coefficients = [
        [[weights.get(f"{name}.{profile}{suffix}", 0) for profile in profiles] for suffix in ("", ".rare")]
        for name in tables
    ]
    factors = (column_factors @ np.array(coefficients)).astype(np.float32)
    arrays = [get_csr_arrays(table) for table in tables.values()]
    inputs = MergeInputs(arrays, factors, row_length)
    ends = np.sum([table.indptr for table in arrays], axis=0)
    boundaries = np.unique([0, *np.searchsorted(ends, range(0, int(ends[-1]), BLOCK_ENTRIES)), row_count])
    shared = executor.broadcast(inputs)
    blocks = [(shared, start, end) for start, end in itertools.pairwise(boundaries)]
    return join_tables(list(executor.map(merge_block, blocks, len(blocks), "Merging")))


def merge_block(inputs: MergeInputs, start: int, end: int) -> CsrArrays:
    stacked = join_tables([slice_rows(table, start, end) for table in inputs.tables])
    _, column_count, profile_count = inputs.factors.shape
    capacity = len(stacked.indices) + 1  # the kernel writes one element ahead
    slot_count = min(capacity, column_count + 1)
    buffers = MergeBuffers(
        get_zeroed_buffer(column_count, np.uint32),
        np.empty(slot_count, np.uint32),
        np.zeros((profile_count, slot_count), np.float32),
        np.empty(slot_count, np.int32),
        allocate_sort_buffers(slot_count),
    )
    indptr, indices = np.zeros(end - start + 1, np.uint64), np.empty(capacity, np.uint32)
    merged = CsrArrays(indptr, indices, np.empty((profile_count, capacity), np.float32))
    merge_rows(stacked._replace(data=stacked.data[0]), inputs.factors, inputs.row_length, buffers, merged)
    return CsrArrays(indptr, indices[: indptr[-1]].copy(), merged.data[:, : indptr[-1]].copy())


def slice_rows(table: CsrArrays, start: int, end: int) -> CsrArrays:
    entries = slice(table.indptr[start], table.indptr[end])
    indptr = table.indptr[start : end + 1] - table.indptr[start]
    return CsrArrays(indptr, table.indices[entries], table.data[None, entries])
