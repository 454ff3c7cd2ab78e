"""Splits the items into blocks of related ones, by clustering a low-rank embedding."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from pipelines.data.interactions import Interactions
from pipelines.data.user_blocks import UserBlock, run_user_blocks
from pipelines.kernels.executor import Executor
from pipelines.kernels.gram import BLOCK_COLUMNS, multiply_by_gram
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays

RANK = 64
ITERATION_COUNT = 2  # each multiplies twice by the Gram matrix
CLUSTER_ROUNDS = 4
MAX_CLUSTERS = 128  # of one level, which keeps the time proportional to the number of items
MAX_CLUSTER_SHARE = 0.9  # a larger cluster means that the vectors are nearly all equal
CONTEXT_POPULARITY_EXPONENT = 0.25


class Block(NamedTuple):
    targets: np.ndarray
    context: np.ndarray  # the outside items that are most connected to `targets`


class ItemGraph:
    """The matrix of who has what, with each entry divided by the square roots of its row's and its column's sizes."""

    def __init__(self, data: Interactions, executor: Executor) -> None:
        self._data, self._executor = data, executor
        self.user_counts = data.item_user_counts

    def split_items(self, items: np.ndarray, context_size: int) -> list[Block]:
        """Split `items` into blocks, whose targets and contexts each have at most `context_size` of them."""
        # Largest first, so that no worker is left with a long block at the end.
        groups = sorted(cluster_items(items, self._embedding, context_size // 2), key=len, reverse=True)
        weights = np.zeros(len(self.user_counts), np.float32)
        weights[items] = self.user_counts[items] ** CONTEXT_POPULARITY_EXPONENT
        starts = range(0, len(groups), BLOCK_COLUMNS)
        tasks = [(self._matrix, weights, groups[start : start + BLOCK_COLUMNS], context_size) for start in starts]
        return [block for part in self._executor.map(select_contexts, tasks, len(tasks), "Grouping") for block in part]

    @cached_property
    def _matrix(self) -> CsrArrays:
        """The executor's handle of the matrix."""
        matrix, lengths = self._data.matrix, self._data.history_lengths
        # An item with a single user connects nobody.
        item_scales = (np.maximum(self.user_counts, 1) ** -0.5 * (self.user_counts > 1)).astype(np.float32)
        user_scales, values = (np.maximum(lengths, 1) ** -0.5).astype(np.float32), np.empty(matrix.nnz, np.float32)

        def fill_block(block: UserBlock) -> None:
            values[block.entries] = (
                user_scales[block.compute_entry_users()] * item_scales[matrix.indices[block.entries]]
            )

        run_user_blocks(fill_block, matrix.indptr)
        return self._executor.broadcast(get_csr_arrays(matrix)._replace(data=values))

    @cached_property
    def _embedding(self) -> np.ndarray:
        """By item, its direction in a space near that of the leading right singular vectors, by subspace iteration."""
        user_count, item_count = self._data.matrix.shape
        rank = max(min(RANK, user_count // 8, int((self.user_counts > 1).sum()) // 8), 1)
        basis, starts = (
            np.random.default_rng(0).random((item_count, rank), np.float32) - 0.5,
            range(0, rank, BLOCK_COLUMNS),
        )
        for _ in range(ITERATION_COUNT):
            tasks = [(self._matrix, basis[:, start : start + BLOCK_COLUMNS], 2) for start in starts]
            products = self._executor.map(multiply_by_gram, tasks, len(tasks), "Embedding")
            for start, product in zip(starts, products, strict=True):
                basis[:, start : start + BLOCK_COLUMNS] = product
            basis = compute_orthonormal_basis(basis)
        return normalize_vectors(basis)


def compute_orthonormal_basis(basis: np.ndarray) -> np.ndarray:
    """Whiten `basis`. The small ridge lets it pass a basis whose columns are linearly dependent."""
    values, vectors = np.linalg.eigh((basis.T @ basis).astype(float))
    return basis @ (vectors / np.sqrt(np.abs(values) + 1e-6 * values.sum() + 1e-30)).astype(np.float32)


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[:, None] + 1e-12)


def cluster_items(items: np.ndarray, vectors: np.ndarray, mean_size: int) -> list[np.ndarray]:
    """Group `items` by spherical k-means on their unit `vectors`, and split groups over twice `mean_size` again."""
    if len(items) <= 2 * mean_size:
        return [items]
    points, block_count = vectors[items], -(-len(items) // mean_size)
    centroids = np.random.default_rng(0).choice(points, min(block_count, MAX_CLUSTERS), replace=False)
    labels = (points @ centroids.T).argmax(axis=1)
    for _ in range(CLUSTER_ROUNDS):
        members = np.ones(len(items), np.float32), labels, np.arange(len(items) + 1)
        centroids = normalize_vectors(csc_array(members, (len(centroids), len(items))) @ points)
        labels = (points @ centroids.T).argmax(axis=1)
    ordered, sizes = items[np.argsort(labels, kind="stable")], np.bincount(labels)
    if sizes.max() > MAX_CLUSTER_SHARE * len(items):
        return np.array_split(ordered, block_count)
    groups = np.split(ordered, np.cumsum(sizes[sizes > 0])[:-1])
    return [block for group in groups for block in cluster_items(group, vectors, mean_size)]


def select_contexts(matrix: CsrArrays, item_weights: np.ndarray, groups: list[np.ndarray], size: int) -> list[Block]:
    """Give each of `groups` the outside items most connected to it, up to `size` of those with a positive weight."""
    indicators, blocks = np.zeros((len(item_weights), len(groups)), bool), []
    for column, targets in enumerate(groups):
        indicators[targets, column] = True
    affinities = multiply_by_gram(matrix, indicators)
    is_connected = ((affinities > 0) & ~indicators & (item_weights > 0)[:, None]).T.copy()
    for column, targets in enumerate(groups):
        context = np.flatnonzero(is_connected[column])
        if len(context) > size:
            context = np.sort(
                context[np.argpartition(-affinities[context, column] * item_weights[context], size)[:size]]
            )
        blocks.append(Block(targets, context))
    return blocks
