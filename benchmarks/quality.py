"""Measure the NDCG of tastebud's recommendations on a held-out split, beside baselines tuned on the test set.

The columns of DATA (CSV or Parquet) are read by position: user, item, then optionally value and Unix time. A third
column named `time` is the time. tastebud runs as a command on the training rows alone.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import tomlkit
from duckdb import DuckDBPyConnection, DuckDBPyRelation
from scipy.sparse import csr_array

from benchmarks.quality_baselines import compute_ndcg, generate_ease_lists, rank_by_user_count

COLUMNS = ("user", "item", "value", "time")
RECENT_SHARES = (0.01, 0.05, 0.2)  # of the training rows, for recent best-sellers


def read_rows(connection: DuckDBPyConnection, path: str, is_test: bool) -> tuple[DuckDBPyRelation, list[str]]:
    """Return the rows of `path` with all of COLUMNS, and the names of those that the file has."""
    file = connection.read_parquet(path) if path.endswith(".parquet") else connection.read_csv(path, all_varchar=True)
    names = ("user", "item", "time") if file.columns[2:3] == ["time"] else COLUMNS
    present = dict(zip(names, map(duckdb.ColumnExpression, file.columns), strict=False))
    columns = [present.get(name, duckdb.ConstantExpression(None)).alias(name) for name in COLUMNS]
    return file.select(*columns, duckdb.ConstantExpression(is_test).alias("is_test")), list(present)


def create_split(connection: DuckDBPyConnection, options: argparse.Namespace) -> list[str]:
    """Create the tables of sql/quality_split.sql, and return the columns that the data has."""
    rows, columns = read_rows(connection, options.data, is_test=False)
    (rows.union(read_rows(connection, options.test, is_test=True)[0]) if options.test else rows).create_view("given")
    connection.execute("SET VARIABLE salt = ?", [options.salt])
    connection.execute("SET VARIABLE split = ?", ["fixed" if options.test else options.split])
    connection.execute("SET VARIABLE min_relevant_value = ?", [options.liked if options.kind == "ratings" else -np.inf])
    connection.execute((Path(__file__).parent / "sql" / "quality_split.sql").read_text())
    return columns


def build_matrix(rows: DuckDBPyRelation, shape: tuple[int, int]) -> csr_array:
    pairs = rows.aggregate("user_index, item_index, max(value)::FLOAT AS value").fetchnumpy()
    return csr_array((pairs["value"], (pairs["user_index"], pairs["item_index"])), shape)


def run_tastebud(
    connection: DuckDBPyConnection, options: argparse.Namespace, columns: list[str], user_count: int
) -> np.ndarray:
    """Return each user's first `options.k` recommendations, padded with -1."""
    source = {"type": "table", "path": "train.csv", "kind": options.kind} | {name: name for name in columns}
    source |= {"items": str(options.items.resolve())} if options.items else {}
    settings = {key: getattr(options, key) for key in ("model", "objective", "max_per_reason")}
    dataset = {key: value for key, value in settings.items() if value is not None} | {"sources": [source]}
    with tempfile.TemporaryDirectory() as directory:
        connection.table("train").select(*columns).write_csv(f"{directory}/train.csv")
        Path(directory, "tastebud.toml").write_text(tomlkit.dumps({"datasets": {"trial": dataset}}))
        subprocess.run([sys.executable, "-m", "pipelines.cli", "run"], cwd=directory, check=True, stdout=sys.stderr)
        with duckdb.connect(f"{directory}/trial.duckdb", read_only=True) as published:
            rows = published.table("recommendations").select("user_id", "rank", "item_id").fetchall()
    users = dict(connection.table("marked").select("user", "user_index").distinct().fetchall())
    items = dict(connection.table("marked").select("item", "item_index").distinct().fetchall())
    lists = np.full((user_count, options.k), -1)
    for user, rank, item in rows:
        if rank <= options.k:
            lists[users[user], rank - 1] = items.get(item, -1)
    return lists


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--kind", choices=["ratings", "counts"], default="counts")
    parser.add_argument("--liked", type=float, default=4, help="the lowest rating that is relevant")
    parser.add_argument("--items", type=Path, help="a file of item titles and tags, which only tastebud is given")
    parser.add_argument(
        "--split",
        choices=["last", "next", "random", "date"],
        default="last",
        help="hold out each user's last 10 items, their last one, any 10, or the latest fifth of all rows",
    )
    parser.add_argument("--test", help="a fixed test file, used instead of --split")
    parser.add_argument("-k", type=int, default=10, help="the list length, at most 20")
    parser.add_argument("--salt", default="", help="changes the order of ties and of random splits")
    parser.add_argument("--no-ease", action="store_true", help="skip tuned EASE, which needs a small catalogue")
    parser.add_argument("--objective", help="the dataset's key of that name, like the next two")
    parser.add_argument("--model")
    parser.add_argument("--max-per-reason", type=int)
    return parser.parse_args()


def main() -> None:
    options, connection = parse_options(), duckdb.connect()
    columns = create_split(connection, options)
    [shape] = connection.table("marked").aggregate("max(user_index) + 1, max(item_index) + 1").fetchall()
    train, test = (build_matrix(connection.table(name), shape) for name in ("train", "test"))

    print(f"popular     {compute_ndcg(rank_by_user_count(train, train, options.k), test):.4f}")
    if options.split == "date":
        query = "FROM train QUALIFY time >= quantile_disc(time, {}) OVER ()"
        recent = [build_matrix(connection.sql(query.format(1 - share)), shape) for share in RECENT_SHARES]
        print(
            f"trending    {max(compute_ndcg(rank_by_user_count(rows, train, options.k), test) for rows in recent):.4f}"
        )
    ndcg = compute_ndcg(run_tastebud(connection, options, columns, shape[0]), test)
    print(f"tastebud    {ndcg:.4f}", flush=True)
    if not options.no_ease:
        ease_lists = generate_ease_lists(train, options.liked if options.kind == "ratings" else None, options.k)
        baseline = max(compute_ndcg(lists, test) for lists in ease_lists)
        print(f"tuned EASE  {baseline:.4f}\nratio       {ndcg / baseline:.3f}")


if __name__ == "__main__":
    main()
