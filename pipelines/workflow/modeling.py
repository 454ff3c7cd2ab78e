"""The model and recommendations steps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128

from pipelines.common.records import RunRecord
from pipelines.common.sql import insert_rows
from pipelines.config.dataset import DatasetConfig
from pipelines.data.interactions import Interactions
from pipelines.models.model import Model
from pipelines.models.ratings import RatingPredictor, fit_rating_predictor
from pipelines.models.recommender import recommend_to_users
from pipelines.models.registry import is_blend
from pipelines.models.training import Training
from pipelines.tuning.selection import Selection, SelectionState, select_model
from pipelines.warehouse.model_tables import Provenance, read_model, read_provenance, store_model
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.recommendation_tables import build_recommendation_table, store_measurements
from pipelines.warehouse.working_copy import WorkingCopy
from pipelines.workflow.diagnosis import explain_sparse_lists
from pipelines.workflow.load import LoadResult


class ModelResult(NamedTuple):
    model: Model
    predictor: RatingPredictor | None
    notes: list[str]


class RecommendationResult(NamedTuple):
    row_count: int
    notes: list[str]


def fit_model(
    working_copy: WorkingCopy, dataset: DatasetConfig, loaded: LoadResult, training: Training, record: RunRecord
) -> ModelResult:
    """Fit the model, or reload the published one if its inputs are unchanged, and start writing its tables."""
    # Only a blend is reused: a baseline costs nothing, and a kNN model's weights depend on which items are available.
    training_hash = hash_training_inputs(dataset.model, training) if is_blend(dataset.model) else None
    previous, selection = None, None
    if loaded.can_reuse_results:
        with open_read_only(dataset) as connection:
            provenance = read_provenance(connection)
            if provenance.selection_state:
                previous = SelectionState.model_validate_json(provenance.selection_state)
            if training_hash and provenance.training_hash == training_hash:
                note = "The model was not refitted, because the data that it learns from is unchanged."
                selection = Selection(read_model(connection), previous, (note,))
    selection = selection or select_model(dataset.model, training, previous)
    model, predictor = selection.model, fit_rating_predictor(training)

    is_reusable = model.weighting == "profiles"  # `auto` may have chosen another kind of model
    provenance = Provenance(
        training_hash if is_reusable else None, selection.state.model_dump_json() if selection.state else None
    )
    if selection.measurements:
        working_copy.submit_write(store_measurements, selection.measurements, record.run_id, record.started_at)
    working_copy.submit_write(store_model, model, predictor, dataset.top_n, provenance)
    return ModelResult(model, predictor, list(selection.notes))


def generate_recommendations(
    working_copy: WorkingCopy, dataset: DatasetConfig, loaded: LoadResult, training: Training, fitted: ModelResult
) -> RecommendationResult:
    """Rank for every user and write the lists."""
    data, model = loaded.data, fitted.model
    recommendations = recommend_to_users(model, data, training.executor, dataset.top_n, predictor=fitted.predictor)
    rows = build_recommendation_table(recommendations, model, loaded.catalogue, data.private_labels)
    insert_rows(working_copy.wait_for_connection(), "recommendations", rows)
    notes = explain_sparse_lists(dataset, data, model, recommendations.ranking)
    return RecommendationResult(len(recommendations.ranking.indices), notes)


def hash_training_inputs(model_name: str, training: Training) -> str:
    """Hash all that a blend depends on. Availability and dismissals apply only to ranking, so they are left out."""
    digest = xxh3_128(repr((model_name, training.config, training.data.scale, training.data.matrix.shape)).encode())
    for buffer in _list_buffers(training.data):
        digest.update(len(buffer).to_bytes(8))
        digest.update(buffer)
    return digest.hexdigest()


def _list_buffers(data: Interactions) -> Iterator[memoryview]:
    matrix = data.matrix
    arrays = matrix.indptr, matrix.indices, matrix.data, data.times, data.is_private, data.is_hidden
    for array in (*arrays, data.is_private_entry, *(data.events or ())):
        yield memoryview(b"" if array is None else np.ascontiguousarray(array).view(np.uint8).data)
    # Arrow's buffers have undefined bytes under nulls and in padding, so text is hashed by value.
    labels = [column.combine_chunks() for column in data.private_labels.columns] if data.private_labels else []
    for column in (data.tags, data.tag_times, data.titles, data.urls, *labels):
        yield from _list_column_buffers(pa.nulls(0) if column is None else column)


def _list_column_buffers(column: pa.Array) -> Iterator[memoryview]:
    if pa.types.is_list(column.type):
        yield from _list_column_buffers(column.value_lengths())
        column = column.flatten()
    texts = column.cast(pa.large_string()).fill_null("")
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts), pa.scalar("\0", pa.large_string()))
    yield memoryview(joined[0].as_buffer())
