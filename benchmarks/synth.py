"""Seeded data for timing. It has no taste structure: never use it for quality.

As a command, it writes a MovieLens directory (ratings.csv, movies.csv) of any size.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import duckdb
import numba
import numpy as np
import pyarrow as pa

SEED = 7


class Events(NamedTuple):
    """Users and items are numbered from 0, and pairs are unique."""

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    times: np.ndarray
    item_count: int


def generate_ratings(user_count: int, item_count: int, seed: int = SEED) -> Events:
    """Generate about 150 half-star ratings a user, at least 20, with a stretched-exponential item popularity."""
    rng = np.random.default_rng(seed)
    degrees = np.minimum(20 + rng.lognormal(3.95, 1.42, user_count), item_count // 6).astype(np.int64)
    popularity = np.exp(-((np.arange(item_count) / (86 * (item_count / 59000) ** 0.5)) ** 0.39))
    users, items = generate_histories(degrees, popularity, rng, seed)
    raw = 3.5 + rng.normal(0, 0.4, user_count)[users] + rng.normal(0, 0.45, item_count)[items]
    stars = np.clip(np.round((raw + rng.normal(0, 0.85, len(users))) * 2) / 2, 0.5, 5)
    return Events(users, items, stars, generate_times(users, rng), item_count)


def generate_plays(user_count: int, item_count: int, seed: int = SEED) -> Events:
    """Generate about 50 artists a listener, by Zipf's law, with play counts from one to many thousands."""
    rng = np.random.default_rng(seed)
    degrees = np.minimum(5 + rng.lognormal(3.5, 0.8, user_count), item_count // 6).astype(np.int64)
    users, items = generate_histories(degrees, 1 / (np.arange(item_count) + 30) ** 1.15, rng, seed)
    return Events(users, items, np.ceil(rng.lognormal(3, 1.7, len(users))), generate_times(users, rng), item_count)


def generate_bookmarks(user_count: int, item_count: int, seed: int = SEED) -> Events:
    """Generate about 30 saves a user. Every item has been saved, most of them by one to three people."""
    rng = np.random.default_rng(seed)
    degrees = np.minimum(1 + rng.lognormal(2.45, 1.2, user_count), item_count // 6).astype(np.int64)
    users, items = generate_histories(degrees, 1 / (np.arange(item_count) + 20), rng, seed)
    users, items = np.append(users, rng.choice(users, item_count)), np.append(items, np.arange(item_count))
    users, items = np.divmod(np.unique(users * item_count + items), item_count)
    return Events(users, items, np.ones(len(users)), generate_times(users, rng), item_count)


def add_outlier_user(events: Events, size: int, seed: int = SEED) -> Events:
    """Add a user who has `size` items."""
    items = np.random.default_rng(seed).choice(events.item_count, size, replace=False)
    return append_events(events, np.full(size, events.users.max() + 1), items)


def add_universal_item(events: Events) -> Events:
    """Add an item that every user has."""
    users = np.unique(events.users)
    return append_events(events, users, np.full(len(users), events.item_count))


def append_events(events: Events, users: np.ndarray, items: np.ndarray) -> Events:
    users, items = np.append(events.users, users), np.append(events.items, items)
    values, times = np.resize(events.values, len(users)), np.resize(events.times, len(users))
    return Events(users, items, values, times, max(events.item_count, items.max() + 1))


def generate_histories(
    degrees: np.ndarray, popularity: np.ndarray, rng: np.random.Generator, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return parallel arrays of users and items. An item's key is independent of its popularity."""
    cumulative_probabilities = np.cumsum(popularity) / popularity.sum()
    cumulative_probabilities[-1] = 1.0
    return np.repeat(np.arange(len(degrees)), degrees), rng.permutation(len(cumulative_probabilities))[
        draw_items(degrees, cumulative_probabilities, seed)
    ]


@numba.njit
def draw_items(degrees: np.ndarray, cumulative_probabilities: np.ndarray, seed: int) -> np.ndarray:
    np.random.seed(seed)
    items, last_users, index = np.empty(degrees.sum(), np.int32), np.full(len(cumulative_probabilities), -1), 0
    for user, degree in enumerate(degrees):
        end = index + degree
        while index < end:
            item = np.searchsorted(cumulative_probabilities, np.random.random())
            if last_users[item] != user:
                last_users[item], items[index] = user, item
                index += 1
    return items


def generate_times(users: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(800_000_000, 1_500_000_000, users.max() + 1)[users] + rng.integers(0, 50_000_000, len(users))


def write_movielens(events: Events, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    rows = {"userId": events.users + 1, "movieId": events.items + 1, "rating": events.values, "timestamp": events.times}
    duckdb.from_arrow(pa.table(rows)).sort("userId", "movieId").write_csv(str(directory / "ratings.csv"))
    keys = np.arange(events.item_count)
    films = {"movieId": keys + 1, "title": format_names("Film {} (1999)", keys), "genres": ["Drama"] * len(keys)}
    duckdb.from_arrow(pa.table(films)).write_csv(str(directory / "movies.csv"))


def write_counts(events: Events, file: Path, item_name: str) -> None:
    """Write a CSV file with text ids. `item_name` has {} for the item's key."""
    users, items = format_names("user_{:x}", events.users), format_names(item_name, events.items)
    rows = {"user": users, "item": items, "count": events.values.astype(int), "timestamp": events.times}
    duckdb.from_arrow(pa.table(rows)).write_csv(str(file))


def format_names(template: str, keys: np.ndarray) -> pa.Array:
    return pa.array(map(template.format, range(keys.max() + 1))).take(keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("users", type=int)
    parser.add_argument("items", type=int)
    parser.add_argument("seed", type=int, nargs="?", default=SEED)
    options = parser.parse_args()
    events = generate_ratings(options.users, options.items, options.seed)
    write_movielens(events, options.directory)
    squares = np.square(np.bincount(events.users), dtype=float).sum()
    print(f"{len(events.users):,} ratings, sum of squared user degrees {squares:.3g}")


if __name__ == "__main__":
    main()
