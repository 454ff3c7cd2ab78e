"""Writes a fitted model to the tables of sql/schema/model.sql, and reads it back."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pipelines.common.sql import Connection, insert_rows, query_relation, to_records
from pipelines.data.interactions import Scale
from pipelines.kernels.products import get_table_rows, sort_table
from pipelines.kernels.sparse import CsrArrays
from pipelines.models.history import PROFILES
from pipelines.models.model import Fallback, Model, PrivateWeights
from pipelines.models.ratings import RatingPredictor

WEIGHT_COLUMNS = [f"{profile}_weight" for profile in PROFILES]


class Provenance(NamedTuple):
    """What the next run needs in order to reuse a model or its learned weights."""

    training_hash: str | None = None
    selection_state: str | None = None


class _Layout(NamedTuple):
    """The form in which a model's weight tables were fitted."""

    columns: list[str]
    dtype: str


def store_model(
    connection: Connection, model: Model, predictor: RatingPredictor | None, top_n: int, provenance: Provenance
) -> None:
    row = {name: getattr(model, name) for name in ("name", "item_model", "weighting", "repeats", "max_per_reason")}
    row |= {"fallback_model": model.fallback.name, "top_n": top_n, **provenance._asdict()}
    insert_rows(connection, "internal.model", pa.Table.from_pylist([row]))
    item_count = len(model.fallback.order)
    scores = {
        "item_key": np.arange(item_count),
        "prior": np.zeros(item_count) if model.priors is None else model.priors,
        "fallback_score": model.fallback.scores,
        "fallback_rank": np.argsort(model.fallback.order),
    }
    baselines = {"baseline": predictor.baselines} if predictor else {}
    insert_rows(connection, "internal.item_scores", pa.table(scores | baselines))
    _store_table(connection, "item_weights", model.item_weights, item_key=get_table_rows(model.item_weights))
    if private := model.private_weights:
        rows = get_table_rows(private.table)
        keys = {"user_key": private.user_keys[rows], "item_key": private.item_keys[rows]}
        _store_table(connection, "private_weights", private.table, **keys)
    _store_user_matrix(connection, "user_weights", model.user_weights, "other_key")
    _store_user_matrix(connection, "repeat_weights", model.repeat_weights, "item_key")


def _store_table(connection: Connection, name: str, table: CsrArrays, **keys: np.ndarray) -> None:
    columns = keys | {"other_key": table.indices.view(np.int32)} | dict(zip(WEIGHT_COLUMNS, table.data, strict=False))
    insert_rows(connection, f"internal.{name}", pa.table(columns))


def _store_user_matrix(connection: Connection, name: str, matrix: csr_array | None, column: str) -> None:
    if matrix is not None:
        entries = matrix.tocoo(copy=False)
        rows = pa.table({"user_key": entries.row, column: entries.col, "weight": entries.data})
        insert_rows(connection, f"internal.{name}", rows)


def read_provenance(connection: Connection) -> Provenance:
    return Provenance(*connection.table("internal.model").project(", ".join(Provenance._fields)).fetchall()[0])


def read_model(connection: Connection) -> Model:
    """Return the model that `store_model` wrote. Tables are read in their stored order, which is by key.

    A learned model of a migrated file has the weighting `format_1`, which only the SQL macros can apply.
    """
    [row] = to_records(connection.table("internal.model"))
    scores = connection.table("internal.item_scores").fetchnumpy()
    user_count, item_count = len(connection.table("internal.users")), len(scores["item_key"])
    weights, private = (connection.table(f"internal.{name}_weights").fetchnumpy() for name in ("item", "private"))
    user_weights, repeat_weights = (connection.table(f"internal.{name}_weights") for name in ("user", "repeat"))
    uses_order = any(table[name].any() for table in (weights, private) for name in WEIGHT_COLUMNS[1:])
    layout = _Layout(
        WEIGHT_COLUMNS if uses_order else WEIGHT_COLUMNS[:1], "f4" if row["weighting"] == "profiles" else "f8"
    )
    uses_neighbours = row["name"] != row["item_model"]
    return Model(
        row["name"],
        _build_table(weights, weights["item_key"], item_count, layout),
        Fallback(row["fallback_model"], scores["fallback_score"], np.argsort(scores["fallback_rank"])),
        weighting=row["weighting"],
        priors=scores["prior"] if scores["prior"].any() else None,
        private_weights=_build_private_weights(private, layout),
        repeat_weights=_build_matrix(repeat_weights.fetchnumpy(), user_count, item_count)
        if len(repeat_weights)
        else None,
        user_weights=_build_matrix(user_weights.fetchnumpy(), user_count, user_count) if uses_neighbours else None,
        repeats=row["repeats"],
        max_per_reason=row["max_per_reason"],
    )


def read_rating_predictor(connection: Connection) -> RatingPredictor | None:
    """Return None for counts."""
    scale = Scale(**to_records(connection.table("internal.scale"))[0])
    if scale.kind != "ratings":
        return None
    baselines = np.asarray(connection.table("internal.item_scores").project("baseline").fetchnumpy()["baseline"])
    neighbours = query_relation(connection, "load/model_neighbours").fetchnumpy()
    return RatingPredictor.from_neighbours(baselines, _build_matrix(neighbours, len(baselines), len(baselines)), scale)


def _build_private_weights(columns: dict[str, np.ndarray], layout: _Layout) -> PrivateWeights | None:
    user_keys, item_keys = columns["user_key"], columns["item_key"]
    if not len(user_keys):
        return None
    is_first = (np.diff(user_keys, prepend=-1) != 0) | (np.diff(item_keys, prepend=-1) != 0)
    table = _build_table(columns, np.cumsum(is_first) - 1, int(is_first.sum()), layout)
    return PrivateWeights(user_keys[is_first], item_keys[is_first], table)


def _build_table(columns: dict[str, np.ndarray], rows: np.ndarray, row_count: int, layout: _Layout) -> CsrArrays:
    indptr = np.searchsorted(rows, np.arange(row_count + 1)).astype(np.uint64)
    values = np.array([columns[name] for name in layout.columns], layout.dtype)
    return sort_table(CsrArrays(indptr, columns["other_key"].view(np.uint32), values))


def _build_matrix(columns: dict[str, np.ndarray], row_count: int, column_count: int) -> csr_array:
    """`columns` holds sorted row keys, column keys and values, in that order."""
    rows, indices, values = columns.values()
    indptr = np.searchsorted(rows, np.arange(row_count + 1)).astype(np.int32)
    return csr_array((values, indices, indptr), shape=(row_count, column_count))
