"""Builds the rows of `recommendations`, and writes those of `evaluations`."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa

from pipelines.common.sql import Connection, execute_script, register_tables
from pipelines.data.interactions import Catalogue
from pipelines.evaluation.measurements import Measurement
from pipelines.kernels.scoring import NO_REASON
from pipelines.kernels.top_k import Ranking
from pipelines.models.model import Model
from pipelines.models.recommender import Recommendations
from pipelines.warehouse.id_columns import to_label_column


def build_recommendation_table(
    recommendations: Recommendations,
    model: Model,
    catalogue: Catalogue,
    private_labels: pa.Table | None,
    user_keys: np.ndarray | None = None,
) -> pa.Table:
    """Return the rows of `recommendations`, with dictionary-encoded text. Counts have no `predicted_rating`.

    Args:
        user_keys: The user of each list, if they are not all users in order.
    """
    ranking, predicted_ratings = recommendations
    users = ranking.compute_row_indices() if user_keys is None else np.repeat(user_keys, ranking.lengths)
    is_fallback = ranking.payload < NO_REASON
    columns = {
        "user_id": to_label_column(users, catalogue.user_ids),
        "rank": ranking.compute_ranks(),
        "item_id": to_label_column(ranking.indices, catalogue.item_ids),
        "title": to_label_column(ranking.indices, catalogue.titles),
        "score": ranking.scores,
        "model": to_label_column(is_fallback.astype(np.int32), pa.array([model.name, model.fallback.name])),
        "because": _build_reason_column(ranking, users, model, catalogue, private_labels),
    }
    ratings = {} if predicted_ratings is None else {"predicted_rating": predicted_ratings}
    return pa.table(columns | ratings)


def _build_reason_column(
    ranking: Ranking, users: np.ndarray, model: Model, catalogue: Catalogue, private_labels: pa.Table | None
) -> pa.Array:
    """Return each reason's user id or title. A private item has the title that the list's owner gave it."""
    if model.user_weights is not None:
        return to_label_column(ranking.payload, catalogue.user_ids)
    if not private_labels:
        return to_label_column(ranking.payload, catalogue.titles)
    item_count = np.int64(len(catalogue.titles))
    labels = private_labels["user_key"].to_numpy() * item_count + private_labels["item_key"].to_numpy()
    pairs = users * item_count + ranking.payload
    rows = np.searchsorted(labels, pairs).clip(max=len(labels) - 1)
    keys = np.where((labels[rows] == pairs) & (ranking.payload >= 0), item_count + rows, ranking.payload)
    return to_label_column(keys, pa.concat_arrays([catalogue.titles, *private_labels["title"].chunks]))


def store_measurements(
    connection: Connection, measurements: Sequence[Measurement], run_id: str, measured_at: datetime
) -> None:
    with register_tables(connection, measurements=pa.Table.from_pylist([row._asdict() for row in measurements])):
        execute_script(connection, "materialize/evaluations", run_id=run_id, measured_at=measured_at)
