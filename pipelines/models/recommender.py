"""Ranks items for users with any fitted model."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from pipelines.data.interactions import Interactions, Scale
from pipelines.kernels.executor import Executor
from pipelines.kernels.products import (
    ProductRanker,
    apply_reason_limits,
    build_queries,
    build_table,
    join_tables,
    sort_table,
)
from pipelines.kernels.scoring import FILLED, Divisor, Queries
from pipelines.kernels.sparse import replace_values
from pipelines.kernels.top_k import Ranking, join_rankings
from pipelines.models.history import Histories, compute_history_weights
from pipelines.models.model import Model
from pipelines.models.ratings import RatingPredictor

DEMOTION_WINDOW = 60  # max_per_reason reorders each run of this many rows, so a list's start is the same at any length


class Recommendations(NamedTuple):
    # A payload is the key of the reason: an item, or a user under user_knn. Otherwise it is NO_REASON, or else
    # FILLED or PRIOR, and the row belongs to the model's fallback.
    ranking: Ranking
    predicted_ratings: np.ndarray | None


class Recommender:
    """A model prepared for ranking. It is immutable, so threads can share it.

    Args:
        public_matrix: `Interactions.public.matrix`, which only `user_knn` needs.
    """

    def __init__(
        self,
        model: Model,
        scale: Scale,
        predictor: RatingPredictor | None = None,
        public_matrix: csr_array | None = None,
    ) -> None:
        self._model, self._scale, self._predictor = model, scale, predictor
        order, is_average = model.fallback.order, model.weighting == "average"
        # The rows of the table are the items, then the private labels, then each item as a repeat of itself.
        tables, row_items = [model.item_weights], [np.arange(len(order))]
        if model.private_weights:
            tables.append(model.private_weights.table)
            row_items.append(model.private_weights.item_keys)
        if model.repeat_weights is not None:
            identity = build_table(eye_array(len(order), format="csr", dtype=model.item_weights.data.dtype))
            tables.append(
                identity._replace(data=np.pad(identity.data, ((0, len(model.item_weights.data) - 1), (0, 0))))
            )
            row_items.append(np.arange(len(order)))
        self._row_items = np.concatenate(row_items)
        divisor = Divisor.TABLE if is_average else Divisor.NONE
        self._item_ranker = ProductRanker(join_tables(tables), order, model.priors, divisor)
        self._user_ranker: ProductRanker | None = None
        if model.user_weights is not None and public_matrix is not None:
            values = replace_values(public_matrix, public_matrix.data - (0 if is_average else scale.neutral))
            divisor = Divisor.QUERY if is_average else Divisor.NONE
            self._user_ranker = ProductRanker(sort_table(build_table(values)), order, None, divisor)

    def recommend_items(self, histories: Histories, n: int, is_included: np.ndarray) -> Recommendations:
        """Return `n` items for each history, among those that `is_included`, which must all be recommendable."""
        ranking = self.rank_items(histories, n, is_included)
        targets = ranking.to_csr(len(is_included))
        return Recommendations(ranking, self._predictor and self._predictor.predict(histories.matrix, targets))

    def rank_items(
        self, histories: Histories, n: int, is_included: np.ndarray, *, finds_reasons: bool = True
    ) -> Ranking:
        """Return the `ranking` of `recommend_items`. Without `finds_reasons`, it is in the order of the scores."""
        model, exclusions = self._model, histories.build_exclusions(self._scale, self._model.repeats)
        is_liked = histories.matrix.data > self._scale.neutral
        liked_counts = np.diff(np.cumulative_sum(is_liked, include_initial=True)[histories.matrix.indptr])
        if model.user_weights is not None and histories.user_keys is not None:
            if self._user_ranker is None:
                raise ValueError("user_knn needs public_matrix to rank for known users")
            ranker, queries = self._user_ranker, build_queries(model.user_weights[histories.user_keys], exclusions)
        else:
            weights = compute_history_weights(histories, self._scale, model.weighting, len(model.item_weights.data))
            queries = build_queries(histories.matrix, exclusions, weights, is_liked, liked_counts > 0)
            ranker, queries = self._item_ranker, self._add_user_rows(queries, histories)

        if not finds_reasons:
            return ranker.rank_items(queries, n, is_included)
        depth = -(-n // DEMOTION_WINDOW) * DEMOTION_WINDOW if model.max_per_reason else n
        ranking = ranker.rank_items(queries, depth, is_included)
        ranker.find_reasons(queries, ranking)
        if ranker is self._item_ranker:
            has_reason = ranking.payload >= 0
            ranking.payload[has_reason] = self._row_items[ranking.payload[has_reason]]
        if model.max_per_reason:
            limits = np.where(liked_counts > 1, model.max_per_reason, DEMOTION_WINDOW)
            ranking = apply_reason_limits(ranking, limits, DEMOTION_WINDOW).truncate_rows(n)
        is_filled = ranking.payload == FILLED
        ranking.scores[is_filled] = model.fallback.scores[ranking.indices[is_filled]]
        return ranking

    def _add_user_rows(self, queries: Queries, histories: Histories) -> Queries:
        """Point known users' private entries at their own rows of the table, and add entries for their repeats."""
        model, item_count = self._model, len(self._model.fallback.order)
        if histories.user_keys is None:
            return queries
        lengths = np.diff(histories.matrix.indptr)
        if private := model.private_weights:
            labels = private.user_keys * np.int64(item_count) + private.item_keys
            pairs = np.repeat(histories.user_keys, lengths) * np.int64(item_count) + histories.matrix.indices
            rows = np.searchsorted(labels, pairs).clip(max=len(labels) - 1)
            indices = np.where(labels[rows] == pairs, item_count + rows, queries.indices)
            queries = queries._replace(indices=indices.astype(np.uint32))
        if model.repeat_weights is not None:
            repeats = model.repeat_weights[histories.user_keys]
            positions = np.repeat(histories.matrix.indptr[1:], np.diff(repeats.indptr))
            extra = build_queries(repeats, repeats)
            queries = queries._replace(
                indptr=queries.indptr + extra.indptr,
                indices=np.insert(queries.indices, positions, len(self._row_items) - item_count + extra.indices),
                weights=np.insert(queries.weights, positions, extra.weights, axis=0),
                is_credited=np.insert(queries.is_credited, positions, True),
            )
        return queries


def recommend_to_users(
    model: Model,
    data: Interactions,
    executor: Executor,
    n: int,
    user_keys: np.ndarray | None = None,
    predictor: RatingPredictor | None = None,
) -> Recommendations:
    """Return `n` available items for each of `user_keys`, by default every user of `data`."""
    user_keys = np.arange(data.matrix.shape[0]) if user_keys is None else user_keys
    is_included = data.is_candidate
    n, lengths = max(min(n, len(is_included)), 1), data.history_lengths[user_keys]
    public_matrix = None if model.user_weights is None else data.public.matrix
    recommender = executor.broadcast(Recommender(model, data.scale, predictor, public_matrix))
    ranges = executor.split_rows(lengths, max(n, DEMOTION_WINDOW if model.max_per_reason else 0))
    blocks = ((recommender, Histories.from_users(data, user_keys[start:end]), n, is_included) for start, end in ranges)
    ratings = [np.empty(0)]

    def collect_ratings(part: Recommendations) -> Ranking:
        ratings.append(np.empty(0) if part.predicted_ratings is None else part.predicted_ratings)
        return part.ranking

    parts = executor.map(Recommender.recommend_items, blocks, len(ranges), "Recommending")
    ranking = join_rankings(map(collect_ratings, parts), len(user_keys), n)
    return Recommendations(ranking, np.concatenate(ratings) if predictor else None)
