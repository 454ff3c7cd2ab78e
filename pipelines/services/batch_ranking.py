"""Ranks items for many users with the pipeline's own kernels, from the model in a published file."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.common.sql import Connection, query_relation
from pipelines.data.interactions import Catalogue
from pipelines.kernels.executor import Executor
from pipelines.services.published_model import build_mask_matrix, read_histories, read_published_model
from pipelines.services.recommend import ListOptions
from pipelines.warehouse.recommendation_tables import build_recommendation_table
from pipelines.warehouse.source_rows import read_ids

BLOCK_USER_COUNT = 1_000
SELECT_CANDIDATES = "SELECT item_key FROM internal.list_candidates(?, ?)"


def rank_in_memory(
    connection: Connection, user_ids: Sequence[str], n: int, options: ListOptions, thread_count: int
) -> list[pa.Table]:
    """Return `n` rows of `recommendations` for each known user in `user_ids`, as one table for each block of users."""
    titles = query_relation(connection, "load/model_items").project("title").to_arrow_table()["title"].combine_chunks()
    catalogue = Catalogue(read_ids(connection, "user"), read_ids(connection, "item"), titles)
    private_labels = connection.table("internal.private_labels").order("user_key, item_key").to_arrow_table()
    model, _, recommender = read_published_model(connection, may_read_interactions=True)

    is_included = np.zeros(len(titles), bool)
    is_included[connection.execute(SELECT_CANDIDATES, [options.tags, options.filters]).fetchnumpy()["item_key"]] = True
    dismissals = query_relation(connection, "queries/dismissed_keys").fetchnumpy()
    dismissed = build_mask_matrix(
        dismissals["user_key"], dismissals["item_key"], (len(catalogue.user_ids), len(titles))
    )
    is_requested = pc.is_in(catalogue.user_ids, pa.array(user_ids, catalogue.user_ids.type))
    user_keys = np.flatnonzero(is_requested.to_numpy(zero_copy_only=False))

    blocks = [user_keys[start : start + BLOCK_USER_COUNT] for start in range(0, len(user_keys), BLOCK_USER_COUNT)]
    n = max(min(n, len(titles)), 1)
    arguments = ((read_histories(connection, keys, dismissed[keys]), n, is_included) for keys in blocks)
    with closing(Executor(thread_count)) as executor:
        results = executor.map(recommender.recommend_items, arguments, len(blocks), "Recommending")
        return [
            _decode_text(build_recommendation_table(result, model, catalogue, private_labels, keys))
            for result, keys in zip(results, blocks, strict=True)
        ]


def _decode_text(table: pa.Table) -> pa.Table:
    """The dictionaries hold every id and title of the dataset, which DuckDB would convert again for each block."""
    fields = [(field.name, pa.string()) if pa.types.is_dictionary(field.type) else field for field in table.schema]
    return table.cast(pa.schema(fields))
