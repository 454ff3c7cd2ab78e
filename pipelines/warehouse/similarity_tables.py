"""Stores the nearest neighbours of items and users, and reads back the users' for an incremental update."""

import numpy as np
import pyarrow as pa

from pipelines.common.sql import Connection, execute_script, insert_rows, register_tables
from pipelines.kernels.incremental import REMOVED
from pipelines.kernels.measures import remove_shrinkage
from pipelines.kernels.top_k import Ranking, allocate_ranking
from pipelines.warehouse.id_columns import to_label_column

ROWS_PER_INSERT = 16 * 122_880  # whole DuckDB row groups; bounds the memory of a write
NO_FINGERPRINT = 0


def store_neighbours(connection: Connection, entity: str, ranking: Ranking, ids: pa.Array, shrinkage: float) -> None:
    """Fill the similarity table of `entity`, which is "item" or "user", in the order of id and rank."""
    indptr = ranking.compute_indptr()
    for start in range(0, len(ranking.indices), ROWS_PER_INSERT):
        end = min(start + ROWS_PER_INSERT, len(ranking.indices))
        rows = np.repeat(np.arange(len(ranking.lengths), dtype=np.int32), np.diff(indptr.clip(start, end)))
        scores, indices, overlaps = (column[start:end] for column in ranking[1:])
        columns = {
            f"{entity}_id": to_label_column(rows, ids),
            "rank": np.arange(start + 1, end + 1, dtype=np.int32) - indptr[rows],
            f"other_{entity}_id": to_label_column(indices, ids),
            "similarity": remove_shrinkage(scores, overlaps, shrinkage),
            "overlap": overlaps,
            "score": scores,
        }
        insert_rows(connection, f"{entity}_similarities", pa.table(columns))
        execute_script(connection, "admin/release_cache")


def store_user_fingerprints(connection: Connection, user_ids: pa.Array, fingerprints: np.ndarray) -> None:
    rows = pa.table({"user_id": user_ids, "fingerprint": fingerprints})
    insert_rows(connection, "internal.user_fingerprints", rows.filter(fingerprints != NO_FINGERPRINT))


def store_spare_neighbours(connection: Connection, user_ids: pa.Array, ranking: Ranking, listed_count: int) -> None:
    """Store the entries of each list of `ranking` after the first `listed_count`, which are in user_similarities."""
    ranks = ranking.compute_ranks()
    is_spare = ranks > listed_count
    spare = ranking.filter_entries(is_spare)
    columns = {
        "user_id": to_label_column(spare.compute_row_indices(), user_ids),
        "rank": ranks[is_spare],
        "other_user_id": to_label_column(spare.indices, user_ids),
        "overlap": spare.payload,
        "score": spare.scores,
    }
    insert_rows(connection, "internal.spare_user_neighbours", pa.table(columns))


def find_changed_users(connection: Connection, user_ids: pa.Array, fingerprints: np.ndarray) -> np.ndarray:
    """Return the mask of the users whose fingerprint is not the published one."""
    is_changed = np.ones(len(user_ids), bool)
    with register_tables(connection, current_users=build_user_table(user_ids, fingerprint=fingerprints)):
        is_changed[execute_script(connection, "load/unchanged_users").fetchnumpy()["user_key"]] = False
    return is_changed


def read_user_neighbours(connection: Connection, user_ids: pa.Array) -> Ranking:
    """Return the published lists and their spare entries, with `user_ids` as the keys.

    A neighbour who is not among them is REMOVED.
    """
    with register_tables(connection, current_users=build_user_table(user_ids)):
        rows = execute_script(connection, "load/previous_user_neighbours", removed_key=REMOVED).fetchnumpy()
    ranking = allocate_ranking(len(user_ids), len(rows["rank"]))
    ranking.lengths[:] = np.bincount(rows["user_key"], minlength=len(user_ids))
    entries = ranking.compute_indptr()[rows["user_key"]] + rows["rank"] - 1
    for column, name in zip(ranking[1:], ("score", "other_user_key", "overlap"), strict=True):
        column[entries] = rows[name]
    return ranking


def build_user_table(user_ids: pa.Array, **columns: np.ndarray) -> pa.Table:
    return pa.table({"user_key": np.arange(len(user_ids), dtype=np.int32), "user_id": user_ids, **columns})
