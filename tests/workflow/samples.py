"""Tiny datasets, and helpers that inspect their state."""

from pipelines.config.loading import load_config
from tests.fakes.lastfm import Listener

QUICK = {"model": "item_knn", "threads": 1}
COUNTS = ("user", "item", "plays")


def create_ratings(version=0):
    """Return rows in which each `version` has one more user and its own items, so that no two share a result."""
    return [
        (f"user{user}", f"item{version}-{(user + step) % 6}", 3 + step)
        for user in range(4 + version)
        for step in range(3)
    ]


def create_listeners(*friends):
    """Return the listener ann, who has plays, and `friends`, who have top artists."""
    listeners = {"ann": Listener(plays=[(1_700_000_000 + 100 * n, f"Band {n % 2}", f"Song {n}") for n in range(4)])}
    for index, name in enumerate(friends):
        listeners["ann"].friends.append(name)
        listeners[name] = Listener(top_artists={f"Band {index % 2}": 5 + index, f"Band {2 + index % 2}": 3})
    return listeners


def load_dataset_config(project):
    return load_config(project.config).get_dataset("data")


def get_status(project, exit_code=0):
    [status] = project.read_json("status", exit_code=exit_code)
    return status


def list_stored_files(project):
    return [path for path in [project.file, *(project.directory / ".tastebud").rglob("*")] if path.is_file()]
