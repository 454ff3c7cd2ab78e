"""Reads what the kernels need from a published file: the model, and the histories of some users."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from pipelines.common.sql import Connection, query_relation, to_records
from pipelines.data.interactions import Scale
from pipelines.models.history import Histories
from pipelines.models.model import Model
from pipelines.models.recommender import Recommender
from pipelines.warehouse.model_input import read_model_input
from pipelines.warehouse.model_tables import read_model, read_rating_predictor


class PublishedModel(NamedTuple):
    model: Model
    scale: Scale
    recommender: Recommender


def read_published_model(connection: Connection, *, may_read_interactions: bool) -> PublishedModel:
    """Return the model. `user_knn` can rank for known users only if it `may_read_interactions`, all into memory."""
    model, scale = read_model(connection), Scale(**to_records(connection.table("internal.scale"))[0])
    needs_matrix = may_read_interactions and model.user_weights is not None
    public_matrix = read_model_input(connection)[0].public.matrix if needs_matrix else None
    return PublishedModel(model, scale, Recommender(model, scale, read_rating_predictor(connection), public_matrix))


def read_histories(connection: Connection, user_keys: np.ndarray, dismissed: csr_array) -> Histories:
    """Return the histories of the ascending `user_keys`. `dismissed` is boolean, with a row for each of them."""
    key_range = {"first_key": int(user_keys[0]), "last_key": int(user_keys[-1])}
    rows = query_relation(connection, "queries/histories", user_keys=user_keys.tolist(), **key_range).to_arrow_table()
    row_indices = np.searchsorted(user_keys, rows["user_key"].to_numpy())
    item_keys, values = rows["item_key"].to_numpy(), rows["value"].to_numpy()
    is_rated = ~np.isnan(values)
    indptr = np.searchsorted(row_indices[is_rated], np.arange(len(user_keys) + 1)).astype(np.int32)
    return Histories(
        matrix=csr_array((values[is_rated], item_keys[is_rated], indptr), shape=dismissed.shape),
        times=rows["occurred_at"].to_numpy().view(np.int64)[is_rated],
        user_keys=user_keys,
        excluded=dismissed + build_mask_matrix(row_indices[~is_rated], item_keys[~is_rated], dismissed.shape),
    )


def build_mask_matrix(row_indices: np.ndarray, column_indices: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """Return a boolean matrix that is true at the given coordinates."""
    coordinates = row_indices.astype(np.int32), column_indices.astype(np.int32)
    return coo_array((np.ones(len(row_indices), bool), coordinates), shape=shape).tocsr()
