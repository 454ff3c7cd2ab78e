"""Recommendations for many users at once."""

from collections.abc import Sequence

import pyarrow as pa

from connectors.ids import normalize_id
from pipelines.common.sql import Connection, query_relation, register_tables
from pipelines.config.dataset import DatasetConfig
from pipelines.services.recommend import ListOptions, can_rank_in_memory, read_top_n, validate_filters
from pipelines.warehouse.dismissals import DismissalLog, apply_pending_changes

# The scoring macro holds every term of every score: on Online Retail, 8 ms and 1.2 MB per user. The kernels take far
# less per user, but must first load Numba and the model.
MAX_USERS_SCORED_IN_SQL = 200


def recommend_to_users(
    connection: Connection, dataset: DatasetConfig, user_ids: Sequence[str], options: ListOptions
) -> pa.Table:
    """Return the lists of `user_ids`, in that order, with the columns of `recommendations`.

    Ids must match exactly, and a repeated one counts once. Pending dismissals are applied.
    """
    validate_filters(connection, options.filters)
    unique_ids = list(dict.fromkeys(map(normalize_id, user_ids)))
    changes = DismissalLog(dataset).read_changes(unique_ids)
    top_n = read_top_n(connection)
    n = options.n or top_n
    can_use_stored = n <= top_n and not options.is_restricted
    outdated_ids = {change.user_id for change in changes} if can_use_stored else set(unique_ids)
    uses_kernels = len(outdated_ids) > MAX_USERS_SCORED_IN_SQL
    if uses_kernels and not can_rank_in_memory(connection):
        starts = range(0, len(unique_ids), MAX_USERS_SCORED_IN_SQL)
        blocks = (unique_ids[start : start + MAX_USERS_SCORED_IN_SQL] for start in starts)
        return pa.concat_tables(recommend_to_users(connection, dataset, block, options) for block in blocks)
    requests = {
        "request_index": pa.array(range(len(unique_ids)), pa.int64()),
        "user_id": pa.array(unique_ids, pa.string()),
        "is_outdated": pa.array([user_id in outdated_ids for user_id in unique_ids], pa.bool_()),
    }
    with apply_pending_changes(connection, unique_ids, changes):
        ranked_tables = []
        if uses_kernels:
            from pipelines.services.batch_ranking import rank_in_memory  # imports Numba

            ranked_tables = rank_in_memory(connection, list(outdated_ids), n, options, dataset.threads)
        ranked_rows = pa.concat_tables(ranked_tables or [connection.table("recommendations").limit(0).to_arrow_table()])
        with register_tables(connection, requested_users=pa.table(requests), ranked_rows=ranked_rows):
            values = {"n": n, "tags": options.tags, "filters": options.filters, "uses_kernels": uses_kernels}
            return query_relation(connection, "queries/batch_recommendations", **values).to_arrow_table()
