"""The nearest-neighbour models, whose weights are the positive scores of the similarity tables."""

from dataclasses import dataclass, replace

from scipy.sparse import csr_array

from pipelines.kernels.products import build_table, sort_table
from pipelines.kernels.top_k import Ranking
from pipelines.models.baselines import build_fallback
from pipelines.models.model import Model
from pipelines.models.training import Training


@dataclass(frozen=True)
class ItemKnnTrainer:
    """Items near those that the user has."""

    def fit(self, training: Training) -> Model:
        config = training.config
        return Model(
            "item_knn",
            sort_table(build_table(select_positive_weights(training.item_neighbours))),
            build_fallback(training),
            weighting="average" if config.is_average else "centered",
            repeats=config.repeats,
            max_per_reason=config.max_per_reason or 0,
        )


@dataclass(frozen=True)
class UserKnnTrainer:
    """Items that the user's nearest users have. A newcomer has no neighbours, so `item_knn` serves them."""

    def fit(self, training: Training) -> Model:
        weights = select_positive_weights(training.user_neighbours.truncate_rows(training.config.neighbour_count))
        return replace(ItemKnnTrainer().fit(training), name="user_knn", user_weights=weights)


def select_positive_weights(neighbours: Ranking) -> csr_array:
    """Return a square matrix of the positive scores, with each row best first."""
    return neighbours.filter_entries(neighbours.scores > 0).to_csr(len(neighbours.lengths))
