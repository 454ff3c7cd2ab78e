"""Computes the table bought_together from the stored baskets."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from pipelines.common.sql import Connection, execute_script, query_relation, register_tables
from pipelines.kernels.companions import rank_companions

MAX_BASKET_SIZE = 2_000  # distinct items; this bounds the work per stored row
MAX_COMPANIONS = 100


def store_bought_together(connection: Connection, top_n: int) -> list[str]:
    """Fill the empty table bought_together with up to `top_n` companions per item, and return notes for the run.

    internal.items must be complete.
    """
    rows = query_relation(connection, "load/basket_items").to_arrow_table()
    if not len(rows):
        return []
    entries = np.ones(len(rows), bool), (rows["basket_key"].to_numpy(), rows["item_key"].to_numpy())
    baskets = csr_array(entries)
    is_recommendable = np.zeros(baskets.shape[1], bool)
    is_recommendable[rows["item_key"].filter(rows["is_recommendable"]).to_numpy()] = True
    is_oversized = np.diff(baskets.indptr) > MAX_BASKET_SIZE
    baskets = baskets[np.flatnonzero(~is_oversized)]

    ranking = rank_companions(baskets, is_recommendable, min(top_n, MAX_COMPANIONS))
    item_keys, basket_counts = ranking.compute_row_indices(), baskets.sum(axis=0).astype(float)
    companions = {
        "item_key": item_keys,
        "rank": ranking.compute_ranks(),
        "other_item_key": ranking.indices,
        "baskets": ranking.payload,
        "lift": baskets.shape[0] / basket_counts[item_keys] * ranking.payload / basket_counts[ranking.indices],
    }
    with register_tables(connection, companions=pa.table(companions)):
        execute_script(connection, "materialize/bought_together")
    if not is_oversized.any():
        return []
    return [f"Baskets left out of bought_together for having over {MAX_BASKET_SIZE:,} items: {is_oversized.sum():,}."]
