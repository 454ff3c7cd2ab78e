"""The similarities step."""

from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest, xxh64_intdigest

from pipelines.config.dataset import DatasetConfig
from pipelines.kernels.duplicates import hash_rows
from pipelines.kernels.executor import Executor
from pipelines.kernels.sparse import get_csr_arrays
from pipelines.kernels.top_k import Ranking
from pipelines.models import neighbours
from pipelines.models.neighbours import NeighbourConfig, PreviousNeighbours
from pipelines.warehouse import similarity_tables
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.load import LoadResult

MIN_INCREMENTAL_PAIRS = 1e9  # co-rated pairs of users; below this, reading the last table costs as much as a search
MAX_CHANGED_SHARE = 0.25  # an update compares each changed user with all others; a full search, with half of them
SPARE_NEIGHBOUR_COUNT = 4  # stored beyond similar_users, so that a list that loses an entry is rarely recomputed


class Similarities(NamedTuple):
    item_neighbours: Ranking
    user_neighbours: Ranking  # for `user_knn`, at least `neighbours` per user
    user_recall: float | None  # None if the users' lists are exact


def compute_similarities(
    working_copy: WorkingCopy, dataset: DatasetConfig, loaded: LoadResult, executor: Executor
) -> Similarities:
    """Find the nearest neighbours of each item and user, and start writing their tables."""
    config, data = NeighbourConfig.from_dataset(dataset), loaded.data
    k = max(dataset.similar_users, dataset.neighbours if dataset.model == "user_knn" else 0)
    is_incremental = 0 < k == dataset.similar_users and neighbours.count_user_pairs(data) >= MIN_INCREMENTAL_PAIRS
    fingerprints = previous = None
    if is_incremental and not neighbours.is_approximated(data, config):
        fingerprints = compute_user_fingerprints(loaded, config, k)
        previous = read_previous_neighbours(dataset, loaded, fingerprints) if loaded.can_reuse_results else None
        k += SPARE_NEIGHBOUR_COUNT
    users, recall = neighbours.search_user_neighbours(data, config, executor, k, previous)
    user_ids, item_ids = loaded.catalogue.user_ids, loaded.catalogue.item_ids
    if fingerprints is not None:
        working_copy.submit_write(similarity_tables.store_user_fingerprints, user_ids, fingerprints)
        working_copy.submit_write(similarity_tables.store_spare_neighbours, user_ids, users, dataset.similar_users)
    listed_users = users.truncate_rows(dataset.similar_users)
    working_copy.submit_write(similarity_tables.store_neighbours, "user", listed_users, user_ids, dataset.shrinkage)

    items = neighbours.find_item_neighbours(data, config, executor, dataset.neighbours)
    working_copy.submit_write(similarity_tables.store_neighbours, "item", items, item_ids, dataset.shrinkage)
    return Similarities(items, users, recall)


def compute_user_fingerprints(loaded: LoadResult, config: NeighbourConfig, k: int) -> np.ndarray:
    """Hash the settings and each user's entries, by item id since keys change between runs.

    A user with private entries has NO_FINGERPRINT: their published list is not that of their public entries.
    """
    item_hashes = np.array([xxh32_intdigest(name.encode()) for name in loaded.catalogue.item_ids.to_pylist()], "u4")
    indptr, indices, values = rows = get_csr_arrays(loaded.data.public.matrix)
    fingerprints = np.full(len(indptr) - 1, xxh64_intdigest(repr((config, k)).encode()), np.uint64)
    hash_rows(rows._replace(indices=item_hashes[indices], data=values.view(f"u{values.itemsize}")), fingerprints)
    fingerprints[neighbours.find_users_with_private_entries(loaded.data)] = similarity_tables.NO_FINGERPRINT
    return fingerprints


def read_previous_neighbours(
    dataset: DatasetConfig, loaded: LoadResult, fingerprints: np.ndarray
) -> PreviousNeighbours | None:
    """Return the published lists, or None if too many users have changed for an update to be faster."""
    with open_read_only(dataset) as connection:
        is_changed = similarity_tables.find_changed_users(connection, loaded.catalogue.user_ids, fingerprints)
        if is_changed.mean() > MAX_CHANGED_SHARE:
            return None
        ranking = similarity_tables.read_user_neighbours(connection, loaded.catalogue.user_ids)
    return PreviousNeighbours(ranking, is_changed, dataset.similar_users)
