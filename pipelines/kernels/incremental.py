"""Updates exact neighbour lists after some rows have changed. A pair of unchanged rows keeps its score."""

import numpy as np

from pipelines.kernels.pairs import CANDIDATE, merge_candidates
from pipelines.kernels.search import NeighbourSearch
from pipelines.kernels.top_k import Ranking

REMOVED = -1  # the index, in a previous list, of a row that no longer exists


def update_neighbours(search: NeighbourSearch, previous: Ranking, is_changed: np.ndarray, min_length: int) -> Ranking:
    """Return at least the first `min_length` entries of each list of `search.find_all()`.

    It computes the pairs that include a changed row, and recomputes the lists that are left shorter than `min_length`.

    Args:
        previous: For each unchanged row, the start of its exact list in the current numbering, or the whole list if
            that is shorter than `min_length`. Unchanged rows must have kept their relative tie order.
    """
    buffers, rows = search.allocate_buffers(), previous.compute_row_indices()
    is_valid = (previous.indices != REMOVED) & ~is_changed[previous.indices] & ~is_changed[rows]
    tie_ranks = search.tie_ranks[previous.indices]

    # An unchanged row that a full list lacks is worse than its last entry, so the list is complete down to there.
    is_full = (previous.lengths >= min_length) & ~is_changed
    last_entries = previous.compute_indptr()[1:][is_full] - 1
    buffers.thresholds.scores[:-1][is_full] = previous.scores[last_entries]
    # If the last entry is a changed row, its former tie rank is unknown, and only a higher score is safe.
    buffers.thresholds.indices[:-1][is_full] = np.where(is_valid[last_entries], tie_ranks[last_entries] + 1, 0)

    retained = np.empty(np.count_nonzero(is_valid), CANDIDATE)
    retained["position"], retained["index"] = rows[is_valid], tie_ranks[is_valid]
    retained["score"], retained["overlap"] = previous.scores[is_valid], previous.payload[is_valid]
    merge_candidates(buffers, np.arange(search.row_count), retained)
    search.compare_rows(buffers, is_changed, ~is_changed)

    incomplete_rows = np.flatnonzero(is_full & (buffers.lengths[:-1] < min_length) & search.is_compared)
    ranking = search.finalize_buffers(buffers)
    affected_rows = np.flatnonzero(np.isin(search.representatives, incomplete_rows))
    return replace_rows(ranking, affected_rows, search.find_for_rows(affected_rows))


def replace_rows(ranking: Ranking, rows: np.ndarray, replacements: Ranking) -> Ranking:
    """Return `ranking` with row `rows[i]` replaced by row i of `replacements`."""
    if not len(rows):
        return ranking
    sources = np.arange(len(ranking.lengths))
    sources[rows] = len(sources) + np.arange(len(rows))
    return Ranking(*map(np.concatenate, zip(ranking, replacements, strict=True))).take_rows(sources)
