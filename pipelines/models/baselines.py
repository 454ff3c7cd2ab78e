"""The models without weights, whose lists are one order of the items: `popular` and `trending`."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.dates import count_recent_likes
from pipelines.kernels.products import build_table
from pipelines.models.model import Fallback, Model
from pipelines.models.training import Training

TRENDING_TIME_CONSTANT = 0.02  # of the period that the data covers


@dataclass(frozen=True)
class PopularTrainer:
    """The items that most users like."""

    def fit(self, training: Training) -> Model:
        return build_baseline(training, build_fallback(training))


@dataclass(frozen=True)
class TrendingTrainer:
    """The items that most users have liked recently. Without real dates it is `popular`."""

    time_constant: float = TRENDING_TIME_CONSTANT

    def fit(self, training: Training) -> Model:
        return build_baseline(training, build_fallback(training, self.time_constant))


def build_baseline(training: Training, fallback: Fallback) -> Model:
    no_weights = build_table(csr_array((len(fallback.order), len(fallback.order)), dtype=np.float32))
    return Model(fallback.name, no_weights, fallback, repeats=training.config.repeats)


def build_fallback(training: Training, time_constant: float | None = None) -> Fallback:
    """Score items by the share of users who like them, with each like decayed if there is a `time_constant`.

    Ties go to the item with more likes, then more users, then the more typical content.
    """
    data, item_keys = training.corpus
    name, shares = "popular", data.popularity
    if time_constant and (period := training.period):
        name, shares = "trending", count_recent_likes(data, period, time_constant) / data.matrix.shape[0]
    typicality = training.content.compute_typicality()
    order = item_keys[np.lexsort((-typicality, -data.item_user_counts, -data.like_counts, -shares))]
    scores = np.zeros(training.data.matrix.shape[1])
    scores[item_keys] = shares
    return Fallback(name, scores, np.concatenate([order, np.flatnonzero(~training.data.is_recommendable)]))
