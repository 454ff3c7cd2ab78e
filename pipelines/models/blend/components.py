"""Fits the item-to-item tables that the blend's weights combine."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from pipelines.data.interactions import Interactions
from pipelines.data.objective import Task
from pipelines.kernels.cooccurrence import WHOLE_SESSION, Sequences, Window
from pipelines.kernels.sparse import replace_values
from pipelines.models.blend.blocks import ItemGraph
from pipelines.models.blend.content_neighbours import ContentIndex
from pipelines.models.blend.dual_regression import can_use_dual_form, fit_dual_regression
from pipelines.models.blend.regression import RegressionConfig, fit_regression
from pipelines.models.blend.sequences import MAX_WINDOW, SequenceBuilder, build_forward_window
from pipelines.models.blend.top_pairs import count_top_pairs
from pipelines.models.content import Descriptions
from pipelines.models.training import Training

COMPONENT_NAMES = ("ease", "walk", "sequence", "forward", "backward", "tags", "titles")
MAX_ENTRIES, MAX_WEIGHTS = 30_000_000, 12_000_000  # learned from, and in the merged table
BYTES_PER_ENTRY, BYTES_PER_WEIGHT = 150, 300  # of memory_limit
TERMS_PER_USER, TOTAL_TERMS = 17_000, 1e8  # scoring adds one term per entry and weight; within the next bounds
ROW_LENGTH_BOUNDS, MIN_ROW_LENGTH = (100, 400), 18  # the last applies where MAX_WEIGHTS allows less
ORDERED_ROW_FACTOR = 2.5  # order adds three components and two profiles, which relate other pairs
MAX_EASE_PAIRS, MAX_WALK_PAIRS = 3e9, 2e8
ORDERED_WALK_PAIRS_PER_ENTRY = 100
UNIT_ROW_COMPONENTS = ("walk", "tags")


class Components:
    """The tables of those `names` that suit the task and are not empty, indexed by the items of the corpus.

    Attributes:
        tables: Sources by targets, each scaled so that the row of the mean entry has unit length.
        row_length: How many weights per item the merged table may keep.
    """

    def __init__(self, training: Training, task: Task, names: Collection[str] = COMPONENT_NAMES) -> None:
        data, self._executor = training.corpus.data, training.executor
        self._memory_limit = training.config.memory_limit
        self._sample = data.sample_users(int(min(MAX_ENTRIES, (self._memory_limit or np.inf) / BYTES_PER_ENTRY)))
        self.row_length = choose_row_length(data, task, self._memory_limit)
        self.tables: dict[str, csr_array] = {}
        self._scales: dict[str, float] = {}
        self._content = {
            name: ContentIndex(
                vectorizer, name == "titles", data.item_user_counts, min(self.row_length // 3, 50), self._executor
            )
            for name, vectorizer in training.content.vectorizers.items()
            if name in names and vectorizer.vectors.nnz
        }
        if self._sample.is_liked.any() and {*names} - {*training.content.vectorizers}:
            with threadpool_limits(1):
                self._fit_collaborative(task, names)
        for name, index in self._content.items():
            self._add_table(name, index.find_for_items())

    def find_private_tables(self, labels: pa.Table) -> dict[str, csr_array]:
        """Return the content tables' rows for private items, from their owners' `labels`."""
        descriptions = Descriptions(*(labels[column].combine_chunks() for column in ("tags", "title", "url")))
        return {
            name: normalize_component(name, index.find_for_documents(descriptions)) * self._scales[name]
            for name, index in self._content.items()
        }

    def _fit_collaborative(self, task: Task, names: Collection[str]) -> None:
        builder, graph = SequenceBuilder(self._sample, task.uses_order), ItemGraph(self._sample, self._executor)
        if "ease" in names:
            self._fit_ease(builder.build_sessions(MAX_EASE_PAIRS), graph, task)
        if "walk" in names:
            # Ordered histories can be cut short at little cost, since a session then holds items of one period.
            max_pairs = ORDERED_WALK_PAIRS_PER_ENTRY * self._sample.matrix.nnz if task.uses_order else MAX_WALK_PAIRS
            sessions = builder.build_sessions(min(max_pairs, MAX_WALK_PAIRS))
            self._add_top_pairs("walk", sessions, WHOLE_SESSION, min(self.row_length // 2, 100))
        if task.uses_order:
            self._fit_ordered(builder.build_ordered(), graph)

    def _fit_ease(self, sessions: Sequences, graph: ItemGraph, task: Task) -> None:
        data = self._sample
        config = RegressionConfig(
            l2_penalty=1.5 * compute_mean_history_length(data),
            dropout_penalty=1.5,
            min_user_count=2,
            weights_per_item=self.row_length,
            noise_penalty=0 if task.uses_order else 20,
        )
        if can_use_dual_form(data, config, self._memory_limit):
            self._add_table("ease", fit_dual_regression(data, sessions, config, self._executor))
        else:
            self._add_table("ease", fit_regression(graph, sessions, config, self._executor))

    def _fit_ordered(self, ordered: Sequences, graph: ItemGraph) -> None:
        config = RegressionConfig(
            l2_penalty=30,
            dropout_penalty=1,
            min_user_count=15,
            weights_per_item=self.row_length,
            forward_window=build_forward_window(0.9, MAX_WINDOW),
        )
        self._add_table("sequence", fit_regression(graph, ordered, config, self._executor))
        forward = build_forward_window(0.7, 8)
        for name, window in {"forward": forward, "backward": forward.reverse()}.items():
            self._add_top_pairs(name, ordered, window, min(self.row_length // 6, 50))

    def _add_top_pairs(self, name: str, sequences: Sequences, window: Window, k: int) -> None:
        self._add_table(name, count_top_pairs(self._sample, sequences, window, k, self._executor))

    def _add_table(self, name: str, table: csr_array) -> None:
        squares = compute_row_squares(normalize_component(name, table))
        entry_counts = (self._sample.item_user_counts + 1) * (squares > 0)
        self._scales[name] = float(np.sqrt(entry_counts.sum() / (entry_counts @ squares))) if squares.any() else 1.0
        if squares.any():
            table.data *= self._scales[name]
            self.tables[name] = table


def choose_row_length(data: Interactions, task: Task, memory_limit: int | None) -> int:
    """Long or many histories get short rows, which bounds the time to score them. So does a large catalogue."""
    by_time = min(TERMS_PER_USER / compute_mean_history_length(data), TOTAL_TERMS / max(data.matrix.nnz, 1))
    by_time *= ORDERED_ROW_FACTOR if task.uses_order else 1
    by_memory = min(MAX_WEIGHTS, (memory_limit or np.inf) / BYTES_PER_WEIGHT) / max(data.matrix.shape[1], 1)
    return int(max(min(np.clip(by_time, *ROW_LENGTH_BOUNDS), by_memory), MIN_ROW_LENGTH))


def compute_mean_history_length(data: Interactions) -> float:
    return max(data.matrix.nnz, 1) / max(int(np.count_nonzero(data.history_lengths)), 1)


def compute_row_squares(table: csr_array) -> np.ndarray:
    return replace_values(table, np.square(table.data)) @ np.ones(table.shape[1], np.float32)


def normalize_component(name: str, table: csr_array) -> csr_array:
    """Give each row of `table` unit length, in place, if `name` is one of UNIT_ROW_COMPONENTS."""
    if name in UNIT_ROW_COMPONENTS:
        table.data *= np.repeat((compute_row_squares(table) + 1e-12) ** -0.5, np.diff(table.indptr))
    return table
