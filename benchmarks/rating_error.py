"""Compare the RMSE of `predicted_rating` with that of Surprise's KNNBaseline, on the same five folds.

RATINGS is a CSV file whose first three columns are user, item and rating. tastebud runs as a command on each fold's
training rows, and its rating predictor is read from the published file. Needs the `peers` group.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import surprise
from scipy.sparse import csr_array

from pipelines.warehouse.model_input import read_model_input
from pipelines.warehouse.model_tables import read_rating_predictor

FOLD_COUNT = 5
PEERS = {
    "KNNBaseline, defaults": {},
    "KNNBaseline, items by pearson_baseline": {"name": "pearson_baseline", "user_based": False},
}
# The items file lets tastebud know of items that only the test rows have. The ratings do not depend on the model.
CONFIG = """
[datasets.trial]
model = "popular"
sources = [{ type = "table", path = "train.csv", items = "items.csv" }]
"""


def predict_with_peer(train: pa.Table, test: pa.Table, similarity: dict) -> list[float]:
    ratings = train["rating"].to_numpy()
    reader = surprise.Reader(rating_scale=(ratings.min(), ratings.max()))
    trainset = surprise.Dataset.load_from_df(train.to_pandas(), reader).build_full_trainset()
    model = surprise.KNNBaseline(sim_options=similarity, verbose=False).fit(trainset)
    return [model.predict(row["user"], row["item"]).est for row in test.to_pylist()]


def predict_with_tastebud(train: pa.Table, test: pa.Table) -> np.ndarray:
    with tempfile.TemporaryDirectory() as directory:
        pyarrow.csv.write_csv(train, f"{directory}/train.csv")
        items = test["item"].unique()
        pyarrow.csv.write_csv(pa.table({"item": items, "title": items}), f"{directory}/items.csv")
        Path(directory, "tastebud.toml").write_text(CONFIG)
        subprocess.run([sys.executable, "-m", "pipelines.cli", "run"], cwd=directory, check=True)
        with duckdb.connect(f"{directory}/trial.duckdb", read_only=True) as published:
            (data, catalogue), predictor = read_model_input(published), read_rating_predictor(published)
    assert predictor is not None
    user_keys = pc.index_in(test["user"], catalogue.user_ids).to_numpy()
    item_keys = pc.index_in(test["item"], catalogue.item_ids).to_numpy()
    targets = csr_array((np.ones(len(test)), item_keys, np.arange(len(test) + 1)), (len(test), data.matrix.shape[1]))
    return predictor.predict(data.matrix[user_keys], targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    rows = pyarrow.csv.read_csv(parser.parse_args().ratings).select([0, 1, 2])
    schema = pa.schema({"user": pa.string(), "item": pa.string(), "rating": pa.float64()})
    rows = rows.rename_columns(schema.names).cast(schema)
    folds, errors = np.random.default_rng(0).permutation(len(rows)) % FOLD_COUNT, {}
    for fold in range(FOLD_COUNT):
        train, test = rows.filter(folds != fold), rows.filter(folds == fold)
        predictions = {name: predict_with_peer(train, test, similarity) for name, similarity in PEERS.items()}
        for name, predicted in (predictions | {"tastebud": predict_with_tastebud(train, test)}).items():
            errors[name, fold] = np.sqrt(np.mean((test["rating"].to_numpy() - predicted) ** 2))
    for name in (*PEERS, "tastebud"):
        by_fold = [errors[name, fold] for fold in range(FOLD_COUNT)]
        print(f"{name:40}{np.mean(by_fold):.4f}  (folds from {min(by_fold):.4f} to {max(by_fold):.4f})")


if __name__ == "__main__":
    main()
