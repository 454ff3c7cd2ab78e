"""The measures by brute force, on dense arrays in which NaN marks a missing value."""

import numpy as np
from scipy.sparse import csr_array

from pipelines.kernels import search
from pipelines.kernels.plan import make_plan


def to_sparse(dense):
    rows, columns = np.nonzero(~np.isnan(dense))
    indptr = np.searchsorted(rows, np.arange(len(dense) + 1)).astype(np.int32)
    return csr_array((dense[rows, columns], columns.astype(np.int32), indptr), shape=dense.shape)


def to_lists(ranking):
    """Return a list of (index, score, payload) for each row."""
    entries = list(zip(ranking.indices.tolist(), ranking.scores.tolist(), ranking.payload.tolist(), strict=True))
    ends = np.cumsum(ranking.lengths)
    return [entries[end - length : end] for length, end in zip(ranking.lengths, ends, strict=True)]


def patch_plan(monkeypatch, dense_count, symmetric_count):
    def make_forced_plan(rows, column_count, k, is_packed, required_count):
        plan = make_plan(rows, column_count, k, is_packed, required_count)
        count = required_count or min(symmetric_count, (len(rows.indptr) - 1) // 64 * 64)
        return plan._replace(dense_count=min(dense_count, count) * (rows.data.dtype == np.int8), symmetric_count=count)

    monkeypatch.setattr(search, "make_plan", make_forced_plan)


def compute_similarities(vector, dense, measure):
    """Return the similarities and the overlaps of `vector` with every row of `dense`."""
    is_present = ~np.isnan(vector)
    others = dense[:, is_present]
    shared = ~np.isnan(others)
    a, b, n = np.where(shared, vector[is_present], 0), np.nan_to_num(others), shared.sum(axis=1)
    with np.errstate(all="ignore"):
        if measure == "euclidean":
            similarities = 1 / (1 + np.sqrt(((a - b) ** 2).sum(axis=1)))
        elif measure == "jaccard":
            similarities = n / ((~np.isnan(dense)).sum(axis=1) + is_present.sum() - n)
        elif measure == "cosine":
            similarities = (a * b).sum(axis=1) / np.sqrt(np.nansum(dense**2, axis=1) * np.nansum(vector**2))
        else:
            varies = [x.max(1, where=shared, initial=-np.inf) > x.min(1, where=shared, initial=np.inf) for x in (a, b)]
            a, b = ((x - (x.sum(axis=1) / n)[:, None]) * shared for x in (a, b))
            similarities = (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
            similarities *= varies[0] & varies[1]
    return np.nan_to_num(similarities, posinf=0, neginf=0), n


def check_nearest(entries, row, dense, measure, k, *, vector=None, tie_ranks=None, **options):
    """Check a row's (index, score, overlap) entries. The order of ties is checked only if `tie_ranks` is given."""
    similarities, overlaps = compute_similarities(dense[row] if vector is None else vector, dense, measure)
    scores = np.round(similarities, 12) * (overlaps / np.maximum(overlaps + options.get("shrinkage", 0), 1e-9))
    is_eligible = (overlaps >= options.get("min_overlap", 1)) & options.get("is_recommendable", True)
    eligible = set(np.flatnonzero(is_eligible)) - {row}
    ranks = np.zeros(len(dense)) if tie_ranks is None else tie_ranks
    expected = sorted(eligible, key=lambda other: (-scores[other], ranks[other]))[:k]
    indices = [index for index, _, _ in entries]
    assert len(set(indices)) == len(indices) == len(expected)
    assert set(indices) <= eligible
    assert entries == sorted(entries, key=lambda entry: (-entry[1], ranks[entry[0]]))
    assert [overlap for _, _, overlap in entries] == overlaps[indices].tolist()
    np.testing.assert_allclose([score for _, score, _ in entries], scores[indices], atol=1e-9)
    np.testing.assert_allclose(scores[indices], scores[expected], atol=1e-9)
    if measure == "jaccard" and tie_ranks is not None:  # exact in any arithmetic, so ties at the cut-off must match
        assert indices == expected
