"""The kNN job assembled from other libraries: DuckDB loads and stores, and similaripy computes.

Usage: peer_knn_job MOVIELENS_DIRECTORY OUTPUT.duckdb. It stores each item's top 100 by cosine, and each user's top 20
unseen items.
"""

import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import similaripy
from scipy.sparse import csr_matrix, spmatrix

SQL_DIRECTORY = Path(__file__).with_name("sql")
RANKED_COLUMNS = "row, col, score, row_number() OVER (PARTITION BY row ORDER BY score DESC) AS rank"


def store_lists(connection: duckdb.DuckDBPyConnection, table: str, scores: spmatrix) -> None:
    entries = scores.tocoo()
    rows = pa.table({"row": entries.row, "col": entries.col, "score": entries.data})
    connection.from_arrow(rows).project(RANKED_COLUMNS).create(table)


def main(movielens_directory: str, output_path: str) -> None:
    with duckdb.connect(output_path) as connection:
        connection.execute("SET VARIABLE directory = ?", [movielens_directory])
        rows = connection.execute((SQL_DIRECTORY / "peer_load_movielens.sql").read_text()).fetchnumpy()
        ratings = csr_matrix((rows["rating"], (rows["user"], rows["item"])))
        neighbours = similaripy.cosine(ratings.T.tocsr(), k=101, verbose=False, format_output="csr")
        recommendations = similaripy.dot_product(ratings, neighbours, k=20, filter_cols=ratings, verbose=False)
        store_lists(connection, "item_similarities", neighbours)
        store_lists(connection, "recommendations", recommendations)


if __name__ == "__main__":
    main(*sys.argv[1:])
