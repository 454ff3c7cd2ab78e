"""The nearest neighbours of items and of users. No private entry affects another user's or an item's list."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from pipelines.config.dataset import DatasetConfig
from pipelines.data.interactions import Interactions
from pipelines.kernels.executor import Executor
from pipelines.kernels.incremental import replace_rows, update_neighbours
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.ties import sort_ties_by_content
from pipelines.kernels.top_k import Ranking, allocate_ranking
from pipelines.models.content import build_content_matrix

MAX_EXACT_PAIRS = 5e11  # co-rated pairs of users: several CPU minutes


@dataclass(frozen=True)
class NeighbourConfig:
    similarity: str = "cosine"
    shrinkage: float = 10.0
    min_overlap: int = 1
    is_exact: bool = False  # never approximate user neighbours

    @classmethod
    def from_dataset(cls, dataset: DatasetConfig) -> "NeighbourConfig":
        return cls(dataset.similarity, dataset.shrinkage, dataset.min_overlap, dataset.exact_similar_users)


class PreviousNeighbours(NamedTuple):
    """The exact user lists of the last run, as `update_neighbours` takes them."""

    ranking: Ranking
    is_changed: np.ndarray
    min_length: int


class UserNeighbours(NamedTuple):
    ranking: Ranking
    recall: float | None  # measured on a sample; None if the lists are exact


def find_item_neighbours(data: Interactions, config: NeighbourConfig, executor: Executor, k: int) -> Ranking:
    """Return each item's `k` nearest recommendable and available items, with overlaps as the payload.

    Hidden and private items have empty lists. Ties are broken by similarity of content, then by popularity.
    """
    public = data.public
    if not public.matrix.nnz:
        return allocate_ranking(data.matrix.shape[1])
    tie_order = np.lexsort((-public.item_user_counts, -public.popularity))
    search = create_search(public.matrix.T, config, executor, k, tie_order, data.is_candidate)
    ranking = search.find_all()
    content = build_content_matrix(public)
    if np.bincount(content.indices).max(initial=0) > 1:  # items that share no term, such as untitled ones, all tie
        sort_ties_by_content(search, ranking, content)
    return ranking.filter_entries(np.repeat(data.is_recommendable, ranking.lengths))


def find_user_neighbours(data: Interactions, config: NeighbourConfig, executor: Executor, k: int) -> Ranking:
    """Return each user's `k` nearest users, with overlaps as the payload."""
    return search_user_neighbours(data, config, executor, k).ranking


def search_user_neighbours(
    data: Interactions, config: NeighbourConfig, executor: Executor, k: int, previous: PreviousNeighbours | None = None
) -> UserNeighbours:
    """Compare all of each user's entries with the public entries of others. Ties go to the user with more of those.

    The search is approximate beyond MAX_EXACT_PAIRS, and otherwise incremental if there is a `previous` result.
    """
    public = data.public.matrix
    if k < 1 or not public.nnz:
        return UserNeighbours(allocate_ranking(public.shape[0]), None)
    search = create_search(public, config, executor, k, sort_by_length(public))
    recall = None
    if is_approximated(data, config):
        from pipelines.kernels.approximate import find_approximate_neighbours  # scipy.cluster is slow to import

        ranking, recall = find_approximate_neighbours(search)
    elif previous:
        ranking = update_neighbours(search, *previous)
    else:
        ranking = search.find_all()
    del search
    if len(viewers := find_users_with_private_entries(data)):
        ranking = replace_rows(ranking, viewers, find_private_neighbours(data, viewers, config, executor, k))
    return UserNeighbours(ranking, recall)


def find_private_neighbours(
    data: Interactions, viewers: np.ndarray, config: NeighbourConfig, executor: Executor, k: int
) -> Ranking:
    """Return the lists of `viewers`, whose whole histories are searched as extra rows that are nobody's neighbours."""
    matrix = vstack([data.public.matrix, data.matrix[viewers]], format="csr")
    is_public = np.arange(matrix.shape[0]) < data.matrix.shape[0]
    search = create_search(matrix, config, executor, k + 1, sort_by_length(matrix), is_public)
    ranking = search.find_for_rows(np.flatnonzero(~is_public))
    return ranking.filter_entries(ranking.indices != np.repeat(viewers, ranking.lengths)).truncate_rows(k)


def find_users_with_private_entries(data: Interactions) -> np.ndarray:
    return np.flatnonzero(np.diff(data.matrix.indptr) != np.diff(data.public.matrix.indptr))


def is_approximated(data: Interactions, config: NeighbourConfig) -> bool:
    return not config.is_exact and count_user_pairs(data) > MAX_EXACT_PAIRS


def count_user_pairs(data: Interactions) -> float:
    """Count the pairs of users who publicly have an item, summed over items. Exact search time grows with it."""
    counts = data.public.item_user_counts.astype(float)
    return float(counts @ (counts - 1) / 2)


def sort_by_length(matrix: csr_array) -> np.ndarray:
    """Return the rows, longest first. Unlike popularity, this order changes only for a row that changes."""
    return np.argsort(-np.diff(matrix.indptr), kind="stable")


def create_search(
    matrix: csr_array,
    config: NeighbourConfig,
    executor: Executor,
    k: int,
    tie_order: np.ndarray,
    is_recommendable: np.ndarray | None = None,
) -> NeighbourSearch:
    return NeighbourSearch(
        matrix,
        executor,
        measure=config.similarity,
        k=k,
        shrinkage=config.shrinkage,
        min_overlap=config.min_overlap,
        is_recommendable=is_recommendable,
        tie_order=tie_order,
    )
