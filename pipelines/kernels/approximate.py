"""Approximate neighbour lists with exact scores.

Rows are clustered. The exact lists of a sample show which pairs of clusters hold the most neighbours per unit of
work, and only those pairs are compared.
"""

from math import isqrt

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.sparse import csr_array

from pipelines.kernels.normalization import normalize_rows
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.top_k import Ranking

MIN_RECALL, TARGET_RECALL = 0.9, 0.93
TRAINING_SHARE, MAX_TRAINING_ROWS = 0.02, 20_000  # the sample that orders the pairs of clusters
VALIDATION_ROWS = 1_000  # one such sample sets the cut-off, and another measures recall
EMBEDDING_ROWS, EMBEDDING_RANK, POWER_ITERATIONS = 10_000, 32, 3
LENGTH_WEIGHT = 0.3  # of log(row length) as a feature, relative to the embedding: shrinkage favours long rows
MAX_CLUSTERS = 256
ROW_COST = 15  # of comparing with a row, in entries


def find_approximate_neighbours(search: NeighbourSearch) -> tuple[Ranking, float | None]:
    """Return every row's list, and the share of the true neighbours that a held-out sample of the lists holds.

    If that share is below MIN_RECALL, return the exact lists and None instead.
    """
    random = np.random.default_rng(0)
    clusters = assign_clusters(search, random)
    training_count = max(min(int(search.row_count * TRAINING_SHARE), MAX_TRAINING_ROWS), VALIDATION_ROWS)
    sample = random.permutation(search.row_count)[: training_count + 2 * VALIDATION_ROWS]
    exact = search.find_for_rows(sample)
    # Each true neighbour of the sample, as an unordered pair of clusters and the part of the sample that it is in.
    sample_indices, cluster_count = exact.compute_row_indices(), clusters.max() + 1
    first, second = clusters[sample[sample_indices]], clusters[exact.indices]
    pairs = np.minimum(first, second) * cluster_count + np.maximum(first, second)
    parts = np.minimum(sample_indices // min(VALIDATION_ROWS, max(len(sample) // 3, 1)), 2)
    test_hits, validation_hits, training_hits = (
        np.bincount(pairs[parts == part], minlength=cluster_count**2) for part in range(3)
    )

    row_counts, entry_counts = np.bincount(clusters), np.bincount(clusters, search.lengths[:-1] + ROW_COST)
    costs = np.outer(row_counts, entry_counts).ravel()
    order = np.lexsort((costs, -training_hits / costs))
    covered_counts = np.cumsum(validation_hits[order])
    is_selected = np.zeros(cluster_count**2, bool)
    is_selected[order[: np.searchsorted(covered_counts, TARGET_RECALL * covered_counts[-1]) + 1]] = True
    is_selected[:: cluster_count + 1] = True
    # Every true neighbour that is compared reaches its list, so recall is known before the comparison.
    recall = test_hits[is_selected].sum() / max(test_hits.sum(), 1)
    if recall < MIN_RECALL:
        return search.find_all(), None

    buffers = search.allocate_buffers()
    for cluster, is_partner in enumerate(np.triu(is_selected.reshape(cluster_count, cluster_count))):
        search.compare_rows(buffers, clusters == cluster, is_partner[clusters])
    return search.finalize_buffers(buffers), float(recall)


def assign_clusters(search: NeighbourSearch, random: np.random.Generator) -> np.ndarray:
    """Return each row's cluster, by k-means on a truncated SVD. Clusters with longer rows have lower numbers."""
    sample = random.permutation(search.row_count)[:EMBEDDING_ROWS]
    unit_rows = normalize_rows(search.matrix[sample].astype(np.float32))
    basis = random.standard_normal((unit_rows.shape[1], EMBEDDING_RANK), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(unit_rows.T @ (unit_rows @ basis)).Q
    ranges = search.executor.split_rows(search.lengths[:-1], EMBEDDING_RANK)
    shared_basis = search.executor.broadcast(basis)
    blocks = ((search.matrix[start:end], shared_basis) for start, end in ranges)
    embedding = np.concatenate(list(search.executor.map(compute_embedding, blocks, len(ranges), "Clustering")))

    log_lengths = np.log1p(search.lengths[:-1], dtype=np.float32)
    log_lengths *= LENGTH_WEIGHT * np.linalg.norm(embedding.std(axis=0)) / (log_lengths.std() or 1)
    features = np.column_stack([embedding, log_lengths])
    cluster_count = min(isqrt(search.row_count) // 4 + 1, MAX_CLUSTERS)
    centroids, _ = kmeans(features[sample], features[sample[:cluster_count]])
    return np.unique(vq(features, centroids[np.argsort(-centroids[:, -1])])[0], return_inverse=True)[1]


def compute_embedding(rows: csr_array, basis: np.ndarray) -> np.ndarray:
    return normalize_rows(rows.astype(np.float32)) @ basis
