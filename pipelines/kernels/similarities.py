"""Every row's exact k nearest rows."""

from typing import TypedDict, Unpack

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.executor import Executor
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.top_k import Ranking, allocate_ranking


class SearchOptions(TypedDict, total=False):
    shrinkage: float
    min_overlap: int
    is_recommendable: np.ndarray | None
    tie_order: np.ndarray | None


def find_nearest_neighbours(
    matrix: csr_array, executor: Executor, *, measure: str, k: int, **options: Unpack[SearchOptions]
) -> Ranking:
    """Return the `k` best other rows for each row of `matrix`. `NeighbourSearch` describes the arguments."""
    if k < 1 or not matrix.nnz:
        return allocate_ranking(matrix.shape[0])
    return NeighbourSearch(matrix, executor, measure=measure, k=k, **options).find_all()
