"""The top of each row of a sparse product: prepares the inputs of the scoring loop and runs it on one block.

For an item model, the queries are users' histories and the table holds item weights. For `user_knn`, the queries are
users' neighbours and the table holds their values.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels.compiler import LANES
from pipelines.kernels.reasons import assign_reasons, order_by_tier
from pipelines.kernels.row_sort import sort_rows
from pipelines.kernels.scoring import PROFILE_COUNT, Accumulators, Candidates, Divisor, Queries, select_candidates
from pipelines.kernels.scratch import get_zeroed_buffer
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays, take_values
from pipelines.kernels.top_k import Ranking, allocate_buffers, finalize_buffers


def build_table(matrix: csr_array) -> CsrArrays:
    """Return `matrix` as a weight table with one profile. A table's `data` has the shape (profile_count, nnz)."""
    return get_csr_arrays(matrix)._replace(data=matrix.data[None])


def join_tables(tables: Sequence[CsrArrays]) -> CsrArrays:
    """Concatenate the rows of weight tables."""
    if len(tables) == 1:
        return tables[0]
    lengths = np.concatenate([np.diff(table.indptr) for table in tables])
    indptr = np.cumulative_sum(lengths, dtype=np.uint64, include_initial=True)
    indices = np.concatenate([table.indices for table in tables])
    return CsrArrays(indptr, indices, np.concatenate([table.data for table in tables], axis=1))


def get_table_rows(table: CsrArrays) -> np.ndarray:
    """Return the row of each entry."""
    return np.repeat(np.arange(len(table.indptr) - 1, dtype=np.int32), np.diff(table.indptr).astype(np.int64))


def sort_table(table: CsrArrays) -> CsrArrays:
    """Order each row by its first profile, descending, as `find_reasons` requires."""
    values, rises = table.data[0], np.zeros(len(table.indices) + 1, bool)
    rises[1:-1] = values[1:] > values[:-1]
    rises[table.indptr] = False
    if not rises.any():
        return table
    bits = (values.astype(float) + 0.0).view(np.int64)
    order = sort_rows(table.indptr, ~np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)).order
    return CsrArrays(table.indptr, table.indices[order], table.data.take(order, axis=1))


def build_queries(
    matrix: csr_array,
    excluded: csr_array,
    weights: np.ndarray | None = None,
    is_credited: np.ndarray | None = None,
    uses_priors: np.ndarray | None = None,
) -> Queries:
    """By default the values of `matrix` weigh the first profile, all entries are credited, and no row uses priors."""
    if weights is None:
        weights = np.zeros((matrix.nnz, PROFILE_COUNT))
        weights[:, 0] = matrix.data
    return Queries(
        *get_csr_arrays(matrix)[:2],
        weights,
        np.ones(matrix.nnz, bool) if is_credited is None else is_credited,
        np.zeros(matrix.shape[0], bool) if uses_priors is None else uses_priors,
        get_csr_arrays(excluded)._replace(data=np.empty(0)),
    )


class ProductRanker:
    """Ranks the columns of a weight table for blocks of queries.

    Args:
        tie_order: All items. The earlier of two wins a tie, and fills a short list first.
        priors: By item, a term that is added to the scores of the queries that use priors.
    """

    def __init__(
        self, table: CsrArrays, tie_order: np.ndarray, priors: np.ndarray | None = None, divisor: Divisor = Divisor.NONE
    ) -> None:
        self._tie_order, self._divisor = tie_order.astype(np.int32), int(divisor)
        # The kernels number items by tie rank.
        self._tie_ranks = np.empty(len(tie_order), np.uint32)
        self._tie_ranks[tie_order] = np.arange(len(tie_order))
        self._table = self._renumber_items(table)
        self._priors = np.pad(np.zeros(len(tie_order)) if priors is None else priors[tie_order], (0, LANES))
        self._max_priors = np.maximum.reduceat(self._priors, range(0, len(self._priors), LANES))
        self._prior_order = np.argsort(-self._priors)[: np.count_nonzero(self._priors)].astype(np.int32)

    def rank_items(self, queries: Queries, n: int, is_included: np.ndarray) -> Ranking:
        """Return each row's best `n` items among `is_included`. A payload is NO_REASON, PRIOR or FILLED."""
        queries = queries._replace(excluded=self._renumber_items(queries.excluded))
        is_included = is_included[self._tie_order]
        prior_order = self._prior_order[is_included[self._prior_order]]
        candidates = Candidates(is_included, self._priors, self._max_priors, prior_order, np.flatnonzero(is_included))
        size = len(self._priors)
        sums, divisors = get_zeroed_buffer(2 * size, np.float64).reshape(2, size)
        # Pages that are never written cost nothing, and a row without a divisor lists at most `size` items.
        touched = np.empty(len(self._table.indices) + 1 if self._divisor else size, np.uint32)
        state = Accumulators(sums, divisors, np.zeros(size, np.int32), touched)
        buffers = allocate_buffers(len(queries.indptr) - 1, max(min(n, len(is_included)), 1))
        select_candidates(queries, self._table, candidates, self._divisor, state, buffers)
        ranking = finalize_buffers(buffers)
        return ranking._replace(indices=self._tie_order[ranking.indices])

    def find_reasons(self, queries: Queries, ranking: Ranking) -> None:
        """Store the reasons in the payload of `ranking`, as rows of the table, which must be sorted."""
        slots = get_zeroed_buffer(len(self._tie_order), np.uint32)
        renumbered = ranking._replace(indices=self._tie_ranks[ranking.indices])
        assign_reasons(queries, self._table, renumbered, slots, np.empty(ranking.lengths.max(initial=0) + 1))

    def _renumber_items(self, rows: CsrArrays) -> CsrArrays:
        return rows._replace(indices=take_values(self._tie_ranks, rows.indices))


def apply_reason_limits(ranking: Ranking, limits: np.ndarray, window: int) -> Ranking:
    """Within each `window` entries of a row, move those past the first `limits[row]` of their reason down."""
    order = np.empty(len(ranking.indices), np.int64)
    order_by_tier(ranking, limits, window, np.zeros(ranking.payload.max(initial=0) + 1, np.int32), order)
    return Ranking(ranking.lengths, ranking.scores[order], ranking.indices[order], ranking.payload[order])
