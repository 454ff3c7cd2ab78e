from collections import Counter

import numpy as np
import pytest

from pipelines.kernels.products import ProductRanker, apply_reason_limits, build_queries, build_table, sort_table
from pipelines.kernels.scoring import FILLED, PRIOR
from tests.kernels.reference import to_lists, to_sparse


@pytest.mark.parametrize("seed", range(6))
def test_lists_reasons_filling_and_demotion_match_brute_force(seed):
    random = np.random.default_rng(seed)
    # Small whole numbers, so that sums are exact and often tie or cancel out.
    left = np.where(random.random((60, 200)) < random.random((60, 1)) ** 6, random.integers(-2, 4, (60, 200)), np.nan)
    right = np.where(random.random((200, 200)) < 0.05, random.integers(-1, 4, (200, 200)), np.nan)
    right[right == 0] = -0.0  # as "-0" in a file is read
    tie_order, is_included = random.permutation(200), random.random(200) < 0.9
    priors, uses_priors = random.integers(1, 4, 200) + 0.5, random.random(60) < 0.5

    ranker = ProductRanker(sort_table(build_table(to_sparse(right))), tie_order, priors)
    queries = build_queries(to_sparse(left), to_sparse(left), uses_priors=uses_priors)
    ranking = ranker.rank_items(queries, 30, is_included)
    ranker.find_reasons(queries, ranking)
    demoted = apply_reason_limits(ranking, np.full(60, 2), 20)

    for history, has_prior, listed, varied in zip(left, uses_priors, to_lists(ranking), to_lists(demoted), strict=True):
        terms = np.nan_to_num(history[:, None] * right)
        terms[history < 0] = terms[history < 0].clip(max=0)
        sums = terms.sum(axis=0)
        scores, reasons = sums + has_prior * priors, np.where(has_prior & (priors >= sums), PRIOR, terms.argmax(axis=0))
        unseen = [item for item in tie_order if is_included[item] and np.isnan(history[item])]
        scored = sorted((item for item in unseen if scores[item] > 0), key=lambda item: -scores[item])
        filled = sorted((item for item in unseen if scores[item] <= 0), key=lambda item: scores[item] < 0)
        expected = [(item, reasons[item]) for item in scored] + [(item, FILLED) for item in filled]
        assert [(item, reason) for item, _, reason in listed] == expected[:30]
        assert all(score == scores[item] for item, score, reason in listed if reason != FILLED)

        counts, tiers = Counter(), {}
        for index, (item, _, reason) in enumerate(listed):
            tiers[item] = index // 20, reason == FILLED, counts[index // 20, reason] // 2 * (reason >= 0)
            counts[index // 20, reason] += 1
        assert varied == sorted(listed, key=lambda entry: tiers[entry[0]])
