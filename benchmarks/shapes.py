"""The named datasets that are timed. Each is generated or converted once, into a cache directory."""

import argparse
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import numpy as np
from scipy.sparse import csr_array, load_npz, save_npz

from benchmarks import synth

ARTIST = "The Artist {} Band"
URL = "https://example.org/pages/{}"
SMALL = "ml-latest-small"
# Public datasets, by their path in the data directory. The Parquet files have the columns user, item[, value, time].
PUBLIC_FILES = {
    SMALL: "ml-latest-small.zip",
    "goodbooks-10k": "benchmarks/goodbooks-10k.parquet",
    "gowalla": "benchmarks/gowalla.train.parquet",
}

Source = dict[str, str]


class Shape(NamedTuple):
    generate_events: Callable[[], synth.Events]
    item_template: str | None = None  # for counts with text ids; None for a MovieLens directory


def generate_wide_events() -> synth.Events:
    return synth.generate_bookmarks(100_000, 500_000)


SHAPES = {
    "100k": Shape(lambda: synth.generate_ratings(800, 9_700)),
    "1M": Shape(lambda: synth.generate_ratings(6_500, 3_700)),
    "10.7M": Shape(lambda: synth.generate_ratings(70_000, 10_700)),
    "26M": Shape(lambda: synth.generate_ratings(162_000, 59_000)),
    "100M": Shape(lambda: synth.generate_ratings(625_000, 59_000)),
    "few-plays": Shape(lambda: synth.generate_plays(600, 1_500), ARTIST),
    "plays": Shape(lambda: synth.generate_plays(60_000, 150_000), ARTIST),
    "2M-wide": Shape(lambda: synth.generate_bookmarks(75_000, 200_000), URL),
    "wide": Shape(generate_wide_events, URL),
    "outlier-user": Shape(lambda: synth.add_outlier_user(generate_wide_events(), 100_000), URL),
    "universal-item": Shape(lambda: synth.add_universal_item(generate_wide_events()), URL),
}


def add_cache_option(parser: argparse.ArgumentParser) -> None:
    default = Path(__file__).with_name(".data")
    parser.add_argument("--cache", type=Path, default=default, help="the directory of generated data")


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("TASTEBUD_DATA"),
        help=f"the directory of {', '.join(PUBLIC_FILES.values())}; default: $TASTEBUD_DATA",
    )


def prepare_source(name: str, cache: Path, data_directory: Path | None = None) -> Source:
    """Return the dataset's files as a source in tastebud.toml, creating them if necessary."""
    if name in PUBLIC_FILES:
        if data_directory is None:
            raise SystemExit(f"{name} needs --data, a directory that holds {PUBLIC_FILES[name]}.")
        return prepare_public_source(name, data_directory / PUBLIC_FILES[name], cache)
    generate_events, item_template = SHAPES[name]
    if item_template is None:
        directory = ensure_cached(cache / name, lambda path: synth.write_movielens(generate_events(), path))
        return {"type": "movielens", "path": str(directory)}
    file = ensure_cached(cache / f"{name}.csv", lambda path: synth.write_counts(generate_events(), path, item_template))
    return {"type": "table", "path": str(file), "kind": "counts"}


def prepare_public_source(name: str, original: Path, cache: Path) -> Source:
    """Convert `original` to CSV, which is what both sides of a comparison read."""
    if name == SMALL:
        directory = ensure_cached(cache / name, lambda path: zipfile.ZipFile(original).extractall(path))
        return {"type": "movielens", "path": str(directory / name)}

    def write_csv(path: Path) -> None:
        rows = duckdb.read_parquet(str(original))
        names = {"value": "rating", "time": "timestamp"}
        rows.project(", ".join(f'"{column}" AS "{names.get(column, column)}"' for column in rows.columns)).write_csv(
            str(path)
        )

    return {"type": "table", "path": str(ensure_cached(cache / f"{name}.csv", write_csv))}


def get_ratings_path(source: Source) -> Path:
    """Return the CSV file of a source's interactions."""
    return Path(source["path"], "ratings.csv") if source["type"] == "movielens" else Path(source["path"])


def load_matrix(name: str, cache: Path) -> csr_array:
    """Return a synthetic dataset as users by items, in float32: ratings unchanged, counts as log(1 + count)."""

    def write_matrix(path: Path) -> None:
        events = SHAPES[name].generate_events()
        values = np.log1p(events.values) if SHAPES[name].item_template else events.values
        items = np.unique(events.items, return_inverse=True)[1]
        coordinates = events.users.astype(np.int32), items.astype(np.int32)
        save_npz(path, csr_array((values.astype(np.float32), coordinates)), compressed=False)

    return load_npz(ensure_cached(cache / f"{name}.npz", write_matrix))


def ensure_cached(path: Path, write: Callable[[Path], None]) -> Path:
    """Create `path` atomically with `write` unless it exists, and return it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as directory:
            write(Path(directory, path.name))
            Path(directory, path.name).rename(path)
    return path.absolute()
