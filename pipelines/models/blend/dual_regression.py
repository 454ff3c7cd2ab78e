"""Exact EASE from a users-by-users inverse (Woodbury's identity), for data with few users and many items."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from pipelines.data.interactions import Interactions
from pipelines.kernels.cholesky import factorize_symmetric, solve_factorized
from pipelines.kernels.cooccurrence import Sequences
from pipelines.kernels.executor import Executor
from pipelines.models.blend.pruning import Entries, join_blocks, prune_block
from pipelines.models.blend.regression import RegressionConfig, compute_squares

MAX_USERS, MAX_ITEMS, MAX_ENTRIES = 6_000, 20_000, 500_000
BYTES_PER_USER_PAIR = 24  # the inverse and the sparse product that it is built from, in half of memory_limit
INVERSE_BLOCK_SIZE, ITEM_BLOCK_SIZE = 256, 64


class DualInputs(NamedTuple):
    scaled: csr_array  # items by users, with each row divided by its penalty
    inverse: np.ndarray
    penalties: np.ndarray
    items: np.ndarray


def can_use_dual_form(data: Interactions, config: RegressionConfig, memory_limit: int | None) -> bool:
    user_count = data.matrix.shape[0]
    item_count = int((data.item_user_counts >= config.min_user_count).sum())
    fits_memory = not memory_limit or user_count**2 * BYTES_PER_USER_PAIR <= memory_limit
    return (
        user_count < item_count <= MAX_ITEMS
        and user_count <= MAX_USERS
        and data.matrix.nnz <= MAX_ENTRIES
        and fits_memory
    )


def fit_dual_regression(
    data: Interactions, sequences: Sequences, config: RegressionConfig, executor: Executor
) -> csr_array:
    """Return the pruned weights, sources by targets. Each whole history is one session."""
    items = np.flatnonzero(data.item_user_counts >= config.min_user_count)
    by_item = csr_array((sequences.weights, sequences.items, data.matrix.indptr), data.matrix.shape).T.tocsr()[items]
    penalties = config.compute_penalties(compute_squares(sequences)[items]).astype(np.float32)
    scaled = diags_array(1 / penalties) @ by_item
    kernel = (by_item.T.tocsr() @ scaled).toarray()
    kernel[np.diag_indices(len(kernel))] += 1
    inputs = executor.broadcast(DualInputs(scaled, invert_symmetric(kernel, executor), penalties, items))
    blocks = [(inputs, start, config.weights_per_item) for start in range(0, len(items), ITEM_BLOCK_SIZE)]
    return join_blocks(executor.map(solve_dual_block, blocks, len(blocks), "Solving"), data.matrix.shape[1])


def invert_symmetric(matrix: np.ndarray, executor: Executor) -> np.ndarray:
    """Return the inverse of the positive definite `matrix`, which is overwritten."""
    factor, starts = executor.broadcast(factorize_symmetric(matrix)), range(0, len(matrix), INVERSE_BLOCK_SIZE)
    inverse, blocks = np.empty_like(matrix), [(factor, start) for start in starts]
    for start, rows in zip(starts, executor.map(compute_inverse_block, blocks, len(blocks), "Inverting"), strict=True):
        inverse[start : start + INVERSE_BLOCK_SIZE, start:], inverse[start:, start : start + INVERSE_BLOCK_SIZE] = (
            rows,
            rows.T,
        )
    return inverse


def compute_inverse_block(factor: np.ndarray, start: int) -> np.ndarray:
    """Return the inverse's next INVERSE_BLOCK_SIZE rows from `start`, without their columns before `start`."""
    rows = np.eye(min(INVERSE_BLOCK_SIZE, len(factor) - start), len(factor), start, np.float32)
    solve_factorized(factor, rows, start, is_partial=True)
    return rows[:, start:]


def solve_dual_block(inputs: DualInputs, start: int, weights_per_item: int) -> Entries:
    block = slice(start, start + ITEM_BLOCK_SIZE)
    weights = inputs.scaled @ (inputs.scaled[block] @ inputs.inverse).T
    weights /= 1 / inputs.penalties[block] - weights[block].diagonal()
    np.fill_diagonal(weights[block], 0)
    values, targets, sources = prune_block(
        weights, inputs.items[block], inputs.items, weights_per_item * weights.shape[1] / len(weights)
    )
    return Entries(values, sources, targets)
