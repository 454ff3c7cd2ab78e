"""Predicts ratings. The predictor is the same for every model, since ranking and rating need different methods."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.interactions import Scale
from pipelines.kernels.ratings import ITEM_DAMPING, add_unbiased_ratings, predict_rows
from pipelines.kernels.sparse import CsrArrays, get_csr_arrays, replace_values
from pipelines.models.knn import select_positive_weights
from pipelines.models.training import Training

ITERATION_COUNT = 3


class RatingPredictor(NamedTuple):
    baselines: np.ndarray  # by item: the rating that a user with no bias would give it
    neighbours: CsrArrays  # by item: its neighbours' weights
    scale: Scale

    @classmethod
    def from_neighbours(cls, baselines: np.ndarray, scores: csr_array, scale: Scale) -> "RatingPredictor":
        """A row of `scores` holds an item's positive scores in `item_similarities`, best first."""
        best = scores.data[np.repeat(scores.indptr[:-1], np.diff(scores.indptr))]
        return cls(baselines, get_csr_arrays(replace_values(scores, (scores.data / best) ** 2)), scale)

    def predict(self, histories: csr_array, targets: csr_array) -> np.ndarray:
        """Return a rating for each entry of `targets`, whose rows are the users of `histories`."""
        predictions = get_csr_arrays(replace_values(targets, np.empty(targets.nnz)))
        scratch = np.zeros((2, len(self.baselines)))
        predict_rows(get_csr_arrays(histories), self.baselines, self.neighbours, predictions, *scratch)
        return predictions.data.clip(self.scale.lowest, self.scale.highest)


def fit_rating_predictor(training: Training) -> RatingPredictor | None:
    """Return None for counts. Baselines and user biases are damped means, fitted in turn."""
    data = training.data.public
    if data.kind != "ratings":
        return None
    ratings, mean = get_csr_arrays(data.matrix), data.matrix.data.sum() / max(data.matrix.nnz, 1)
    baselines = np.full(data.matrix.shape[1], mean)
    for _ in range(ITERATION_COUNT):
        sums = np.full(len(baselines), ITEM_DAMPING * mean)
        add_unbiased_ratings(ratings, baselines, sums)
        baselines = sums / (data.item_user_counts + ITEM_DAMPING)
    return RatingPredictor.from_neighbours(baselines, select_positive_weights(training.item_neighbours), data.scale)
