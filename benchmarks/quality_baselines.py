"""The metric and the baselines of `benchmarks.quality`. They share no code with tastebud.

A list of items is an array with one row per user, best first and padded with -1.
"""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array

L2_PENALTIES = (10, 20, 50, 100, 200, 500, 1500)


def compute_ndcg(lists: np.ndarray, relevant: csr_array) -> float:
    """Return the mean over the users who have a relevant item."""
    discounts, counts = 1 / np.log2(np.arange(lists.shape[1]) + 2), np.diff(relevant.indptr)
    hits = relevant[np.arange(len(lists))[:, None], lists.clip(0)].toarray() * (lists >= 0)
    ideal_gains = np.cumsum(discounts)[np.minimum(counts, lists.shape[1]) - 1]
    return float(np.mean((hits @ discounts / ideal_gains)[counts > 0]))


def rank_by_user_count(counted: csr_array, train: csr_array, k: int) -> np.ndarray:
    """List each user's unseen items by their number of users in `counted`."""
    order = np.argsort(-np.bincount(counted.indices, minlength=train.shape[1]), kind="stable")
    lists = np.full((train.shape[0], k), -1)
    for user, history in enumerate(np.split(train.indices, train.indptr[1:-1])):
        head = order[: k + len(history)]
        unseen = head[~np.isin(head, history)][:k]
        lists[user, : len(unseen)] = unseen
    return lists


def generate_ease_lists(train: csr_array, min_liked_rating: float | None, k: int) -> Iterator[np.ndarray]:
    """Yield EASE's lists for each usual encoding of the values and each penalty. Counts have no `min_liked_rating`."""
    if min_liked_rating is None:
        logs = np.log1p(np.abs(train.data))
        encodings = [logs / logs.mean()] if np.ptp(logs) else []
    else:
        encodings = [train.data >= min_liked_rating, train.data / 5]
    for values in (np.ones(train.nnz), *encodings):
        for scores in generate_ease_scores(csr_array((values.astype("f4"), train.indices, train.indptr), train.shape)):
            scores[train.tocoo().coords] = -np.inf
            top = np.argpartition(-scores, k, axis=1)[:, :k]
            yield np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, axis=1), axis=1), axis=1)


def generate_ease_scores(matrix: csr_array) -> Iterator[np.ndarray]:
    """Yield the scores of unseen items for each penalty, inverting on the smaller side of `matrix`."""
    dense, is_wide = matrix.toarray(), matrix.shape[0] < matrix.shape[1]
    gram = (matrix @ matrix.T if is_wide else matrix.T @ matrix).toarray()
    for penalty in L2_PENALTIES:
        inverse = scipy.linalg.inv(gram + penalty * np.eye(len(gram), dtype=gram.dtype))
        if is_wide:
            product = inverse @ dense
            yield -product * penalty / (1 - (dense * product).sum(axis=0))
        else:
            yield -(dense @ inverse) / inverse.diagonal()
