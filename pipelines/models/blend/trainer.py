"""Builds a model from the blend's components and weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pipelines.data.objective import Objective, Task, choose_task
from pipelines.kernels.sparse import CsrArrays, replace_values, select_entries
from pipelines.models.baselines import TRENDING_TIME_CONSTANT, build_fallback
from pipelines.models.blend.components import COMPONENT_NAMES, Components
from pipelines.models.blend.features import compute_item_features, compute_repeat_features, compute_repeat_rates
from pipelines.models.blend.merging import merge_tables
from pipelines.models.blend.weights import Weights, combine_features, compute_rarity, get_default_weights
from pipelines.models.model import Fallback, Model, PrivateWeights
from pipelines.models.training import Training

DEFAULT_MAX_PER_REASON = 5


@dataclass(frozen=True)
class BlendTrainer:
    """A blend of some components. `fit` uses the default weights; `pipelines.tuning` learns better ones."""

    name: str
    components: tuple[str, ...] = COMPONENT_NAMES
    objective: Objective | None = None  # overrides the dataset's
    is_tuned: bool = True  # whether a run learns the weights

    def choose_task(self, training: Training) -> Task:
        return choose_task(training.corpus.data, training.period, self.objective or training.config.objective)

    def fit(self, training: Training) -> Model:
        task = self.choose_task(training)
        return Blend(training, task, Components(training, task, self.components)).build_model(self.name)


@dataclass(frozen=True)
class Blend:
    """Everything that the weights combine. Arrays by item are indexed by the items of the corpus."""

    training: Training
    task: Task
    components: Components

    @cached_property
    def item_features(self) -> dict[str, np.ndarray]:
        return compute_item_features(
            self.training.corpus.data, self.training.period if self.has_trends else None, self.task.uses_order
        )

    @cached_property
    def repeat_features(self) -> dict[str, np.ndarray]:
        """By entry of the whole dataset. Empty unless `repeats` is set."""
        if not self.training.config.repeats:
            return {}
        rates = self._expand_values(compute_repeat_rates(self.training.corpus.data))
        return compute_repeat_features(self.training.data, self.training.period, rates)

    @cached_property
    def fallback(self) -> Fallback:
        return build_fallback(self.training, TRENDING_TIME_CONSTANT if self.has_trends else None)

    @property
    def has_trends(self) -> bool:
        return self.task.objective == "future" and self.training.period is not None

    def build_model(self, name: str, weights: Weights | None = None) -> Model:
        """Return the model for `weights`, by default those of the task."""
        weights, config = weights or get_default_weights(self.task), self.training.config
        boosts = np.exp(combine_features(weights, "boost", self.item_features))
        factors = np.column_stack([boosts, boosts * compute_rarity(self.item_features)])
        table = self._merge_components(self.components.tables, len(boosts), weights, factors)
        lengths = self._expand_values(np.diff(table.indptr))
        priors = private_weights = None
        if self.has_trends:
            exponents = weights["prior.intercept"] + combine_features(weights, "prior", self.item_features)
            priors = self._expand_values(np.exp(exponents))
        if labels := self.training.data.private_labels:
            labels = labels.filter(~self.training.data.is_hidden[labels["item_key"].to_numpy()])
        if labels:
            private_table = self._merge_components(
                self.components.find_private_tables(labels), len(labels), weights, factors
            )
            private_weights = PrivateWeights(
                labels["user_key"].to_numpy(), labels["item_key"].to_numpy(), private_table
            )
        return Model(
            name,
            table._replace(indptr=np.cumulative_sum(lengths, include_initial=True)),
            self.fallback,
            weighting="profiles",
            priors=priors,
            private_weights=private_weights,
            repeat_weights=self._compute_repeat_weights(weights, boosts) if config.repeats else None,
            repeats=config.repeats,
            max_per_reason=DEFAULT_MAX_PER_REASON if config.max_per_reason is None else config.max_per_reason,
        )

    def _merge_components(
        self, tables: dict[str, csr_array], row_count: int, weights: Weights, factors: np.ndarray
    ) -> CsrArrays:
        """Return the merged table, with the keys of the whole dataset as its columns."""
        table = merge_tables(tables, row_count, weights, factors, self.components.row_length, self.training.executor)
        item_keys = self.training.corpus.item_keys
        is_renumbered = len(item_keys) < self.training.data.matrix.shape[1]
        return table._replace(indices=item_keys.view(np.uint32)[table.indices]) if is_renumbered else table

    def _compute_repeat_weights(self, weights: Weights, boosts: np.ndarray) -> csr_array:
        matrix = self.training.data.matrix
        values = combine_features(weights, "repeat", self.repeat_features) * self._expand_values(boosts)[matrix.indices]
        return select_entries(replace_values(matrix, values), values > 0)

    def _expand_values(self, values: np.ndarray) -> np.ndarray:
        """Index `values` by the keys of the whole dataset, with 0 for the items outside the corpus."""
        expanded = np.zeros(self.training.data.matrix.shape[1], values.dtype)
        expanded[self.training.corpus.item_keys] = values
        return expanded
