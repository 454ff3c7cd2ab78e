"""The learned-model job assembled from other libraries: DuckDB, similaripy and one untuned ALS fit by implicit.

Usage: peer_als_job RATINGS_CSV OUTPUT.duckdb [--user-similarities]. The first two columns are integer user and item
ids. It stores each item's top 100 by cosine and each user's top 20 unseen items; with the flag, also each user's top 20
by cosine.
"""

import sys

import duckdb
import numpy as np
import similaripy
from implicit.als import AlternatingLeastSquares
from scipy.sparse import coo_matrix, csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.peer_knn_job import SQL_DIRECTORY, store_lists

TOP_N = 20


def main(ratings_path: str, output_path: str, *flags: str) -> None:
    with duckdb.connect(output_path) as connection:
        connection.execute("SET VARIABLE ratings_path = ?", [ratings_path])
        pairs = connection.execute((SQL_DIRECTORY / "peer_load_pairs.sql").read_text()).fetchnumpy()
        matrix = csr_matrix((np.ones(len(pairs["user"]), np.float32), (pairs["user"], pairs["item"])))
        store_lists(connection, "item_similarities", similaripy.cosine(matrix.T.tocsr(), k=101, verbose=False))
        if "--user-similarities" in flags:
            store_lists(connection, "user_similarities", similaripy.cosine(matrix, k=21, verbose=False))
        with threadpool_limits(1, "blas"):  # as implicit's documentation requires
            model = AlternatingLeastSquares(factors=64, iterations=15, random_state=0)
            model.fit(matrix, show_progress=False)
        users = np.arange(matrix.shape[0])
        items, scores = model.recommend(users, matrix, N=TOP_N)
        store_lists(connection, "recommendations", coo_matrix((scores.ravel(), (users.repeat(TOP_N), items.ravel()))))


if __name__ == "__main__":
    main(*sys.argv[1:])
