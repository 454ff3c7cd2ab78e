"""Ridge regression from items to items, in blocks, so that a catalogue of any size is solved.

Each block of targets is solved densely together with the outside items most connected to it, its context. Blocks do
not depend on the number of workers and BLAS has one thread, so rounding is the same with any executor.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.cholesky import factorize_symmetric, solve_factorized
from pipelines.kernels.cooccurrence import REST_OF_SESSION, WHOLE_SESSION, Sequences, Window, add_dense_rows
from pipelines.kernels.executor import Executor
from pipelines.models.blend.blocks import Block, ItemGraph
from pipelines.models.blend.pruning import Entries, join_blocks, prune_block

MAX_EXACT_ITEMS, EXACT_BLOCK_SIZE = 2_400, 1_200  # up to that many items, every item is in every context
CONTEXT_WORK = 7e9  # the item count times the squared context size, which the time to solve is proportional to
CONTEXT_SIZE_BOUNDS = (600, 1_200)
HEAD_SIZE = 4_000  # the most frequent items, which many contexts share, so their pairs are counted once
HEAD_BLOCK_ROWS = 64
SPILL_COLUMNS = 16  # they receive the sums of items outside a block; several, so that the additions can overlap


class RegressionConfig(NamedTuple):
    """Without a `forward_window` this is EASE (Steck 2019): each item is predicted from the others of its session."""

    l2_penalty: float
    dropout_penalty: float  # in multiples of an item's sum of squares, which is equivalent to dropout (Steck 2020)
    min_user_count: int
    weights_per_item: int
    noise_penalty: float = 0  # in multiples of the root of the sum of squares, which is how the error of a count grows
    forward_window: Window | None = None  # the entries that an entry predicts

    def compute_penalties(self, squares: np.ndarray) -> np.ndarray:
        return self.l2_penalty + self.dropout_penalty * squares + self.noise_penalty * np.sqrt(squares)


class RegressionInputs(NamedTuple):
    config: RegressionConfig
    diagonal: np.ndarray
    head_slots: np.ndarray  # by item: its index in `head_pairs`, or -1
    head_pairs: np.ndarray  # earlier entries by later ones, so that each pair of a session is visited only once


def compute_squares(sequences: Sequences) -> np.ndarray:
    """Return each item's sum of squared weights: the diagonal of the Gram matrix."""
    entries = (
        np.square(sequences.weights),
        sequences.items.view(np.int32),
        np.array([0, len(sequences.items)], np.int32),
    )
    return csr_array(entries, shape=(1, len(sequences.posting_indptr) - 1)).T @ np.ones(1, np.float32)


def fit_regression(graph: ItemGraph, sequences: Sequences, config: RegressionConfig, executor: Executor) -> csr_array:
    """Return the pruned weights, sources by targets."""
    counts = graph.user_counts
    items = np.flatnonzero(counts >= config.min_user_count)
    if len(items) < 2:
        return csr_array((len(counts), len(counts)), dtype=np.float32)
    blocks = create_blocks(graph, items)
    shared_sequences, head = executor.broadcast(sequences), items[np.argsort(-counts[items], kind="stable")[:HEAD_SIZE]]
    head_slots = np.full(len(counts), -1)
    head_slots[head] = np.arange(len(head))
    head_pairs = count_head_pairs(shared_sequences, config.forward_window or REST_OF_SESSION, head, executor)
    squares = compute_squares(sequences)
    inputs = executor.broadcast(
        RegressionInputs(config, squares + config.compute_penalties(squares), head_slots, head_pairs)
    )
    tasks = [(shared_sequences, inputs, block) for block in blocks]
    return join_blocks(executor.map(solve_block, tasks, len(tasks), "Solving"), len(counts))


def create_blocks(graph: ItemGraph, items: np.ndarray) -> list[Block]:
    if len(items) > MAX_EXACT_ITEMS:
        return graph.split_items(items, int(np.clip(np.sqrt(CONTEXT_WORK / len(items)), *CONTEXT_SIZE_BOUNDS)))
    groups = np.array_split(items, -(-len(items) // EXACT_BLOCK_SIZE))
    return [Block(targets, np.setdiff1d(items, targets)) for targets in groups]


def count_head_pairs(sequences: Sequences, window: Window, head: np.ndarray, executor: Executor) -> np.ndarray:
    """Return `count_pairs` among the items `head`. `sequences` is the executor's handle."""
    pairs, starts = np.empty((len(head), len(head)), np.float32), range(0, len(head), HEAD_BLOCK_ROWS)
    blocks = [(sequences, window, head[start : start + HEAD_BLOCK_ROWS], head) for start in starts]
    for start, rows in zip(starts, executor.map(count_pairs, blocks, len(blocks), "Counting"), strict=True):
        pairs[start : start + HEAD_BLOCK_ROWS] = rows[:, : len(head)]
    return pairs


def count_pairs(sequences: Sequences, window: Window, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the sums for the items `rows` by the items `columns`, followed by SPILL_COLUMNS meaningless columns."""
    slots = len(columns) + np.arange(len(sequences.posting_indptr) - 1, dtype=np.uint32) % SPILL_COLUMNS
    slots[columns] = np.arange(len(columns))
    sums = np.zeros((len(rows), len(columns) + SPILL_COLUMNS), np.float32)
    add_dense_rows(sequences, window, rows, slots, sums)
    return sums


def solve_block(sequences: Sequences, inputs: RegressionInputs, block: Block) -> Entries:
    config, (targets, context) = inputs.config, block
    sources = np.concatenate([context, targets])
    pairs, diagonal = count_block_pairs(sequences, inputs, sources), inputs.diagonal[sources]
    weights = (solve_sequence if config.forward_window else solve_ease)(pairs, diagonal, len(context))
    np.fill_diagonal(weights[:, len(context) :], 0)
    return prune_block(weights, sources, targets, config.weights_per_item)


def solve_ease(gram: np.ndarray, diagonal: np.ndarray, start: int) -> np.ndarray:
    """Return the weights of the targets from index `start`: their rows of the inverse, over its negated diagonal."""
    np.fill_diagonal(gram, diagonal)
    rows = np.eye(len(gram) - start, len(gram), start, np.float32)
    solve_factorized(factorize_symmetric(gram), rows, start)
    rows /= -rows.diagonal(start)[:, None]
    return rows


def solve_sequence(forward_pairs: np.ndarray, diagonal: np.ndarray, start: int) -> np.ndarray:
    """Return the weights of the targets from index `start`, each predicted from the entries before it."""
    forward = forward_pairs[:, : len(diagonal)]
    gram, weights = forward + forward.T, forward[:, start:].T.copy()
    np.fill_diagonal(gram, diagonal)
    solve_factorized(factorize_symmetric(gram), weights)
    return weights


def count_block_pairs(sequences: Sequences, inputs: RegressionInputs, items: np.ndarray) -> np.ndarray:
    """Return `count_pairs` among `items`, without counting the rows of head items again."""
    head_slots, window = inputs.head_slots[items], inputs.config.forward_window
    head, tail = np.flatnonzero(head_slots >= 0), np.flatnonzero(head_slots < 0)
    pairs = count_pairs(sequences, window or WHOLE_SESSION, np.where(head_slots < 0, items, -1), items)
    # A head row is its part of the shared matrix, and a column of the tail rows in the opposite direction.
    shared = inputs.head_pairs[head_slots[head]].take(head_slots[head], axis=1)
    if window:
        parts = shared, count_pairs(sequences, window.reverse(), items[tail], items[head])[:, : len(head)].T
    else:
        parts = shared + shared.T, pairs[tail].take(head, axis=1).T
    pairs[head, : len(items)] = np.hstack(parts).take(np.argsort(np.concatenate([head, tail])), axis=1)
    return pairs
