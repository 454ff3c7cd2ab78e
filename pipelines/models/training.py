"""What a model is fitted from, and the interface of whatever fits one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from pipelines.config.dataset import DatasetConfig
from pipelines.data.corpus import Corpus, build_corpus
from pipelines.data.dates import Period, find_period
from pipelines.data.interactions import Interactions
from pipelines.data.objective import Objective
from pipelines.kernels.executor import Executor
from pipelines.kernels.top_k import Ranking
from pipelines.models.content import Content
from pipelines.models.model import Model
from pipelines.models.neighbours import NeighbourConfig, find_item_neighbours, find_user_neighbours


@dataclass(frozen=True)
class TrainingConfig:
    """The keys of a dataset that affect its model."""

    objective: Objective | None = None
    repeats: bool = False
    max_per_reason: int | None = None  # None for the model's default
    is_average: bool = False
    neighbour_count: int = 100
    neighbours: NeighbourConfig = field(default_factory=NeighbourConfig)
    memory_limit: int | None = None

    @classmethod
    def from_dataset(cls, dataset: DatasetConfig) -> "TrainingConfig":
        return cls(
            objective=dataset.objective,
            repeats=dataset.repeats,
            max_per_reason=dataset.max_per_reason,
            is_average=dataset.aggregate == "average",
            neighbour_count=dataset.neighbours,
            neighbours=NeighbourConfig.from_dataset(dataset),
            memory_limit=dataset.memory_limit and int(dataset.memory_limit),
        )


@dataclass(frozen=True)
class Training:
    """The inputs of a fit. Neighbours that are not given are computed when first used."""

    data: Interactions
    config: TrainingConfig
    executor: Executor
    known_item_neighbours: Ranking | None = None
    known_user_neighbours: Ranking | None = None

    @cached_property
    def corpus(self) -> Corpus:
        return build_corpus(self.data)

    @cached_property
    def period(self) -> Period | None:
        """That of the corpus, or None without real dates."""
        return find_period(self.corpus.data)

    @cached_property
    def content(self) -> Content:
        """Indexed by the items of the corpus."""
        return Content(self.corpus.data)

    @cached_property
    def item_neighbours(self) -> Ranking:
        config = self.config
        return self.known_item_neighbours or find_item_neighbours(
            self.data, config.neighbours, self.executor, config.neighbour_count
        )

    @cached_property
    def user_neighbours(self) -> Ranking:
        config = self.config
        return self.known_user_neighbours or find_user_neighbours(
            self.data, config.neighbours, self.executor, config.neighbour_count
        )


class Trainer(Protocol):
    """A model's typed configuration, which can fit it."""

    def fit(self, training: Training) -> Model: ...
