"""Removes a user from a dataset permanently."""

import re
from contextlib import suppress

from connectors.errors import TastebudError
from connectors.movielens.download import is_downloadable
from connectors.movielens.settings import MovieLensSource
from connectors.protocols import SnapshotConnector
from connectors.registry import Source
from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import read_text
from pipelines.services.search import find_user
from pipelines.warehouse.published import open_read_only
from pipelines.warehouse.tombstones import add_tombstone, read_tombstones
from pipelines.workflow.check import RunOptions
from pipelines.workflow.run import execute_run


def forget_user(dataset: DatasetConfig, name: str) -> list[str]:
    """Remove the user `name`, and return the lines that report what was done and what tastebud cannot clean.

    Raises:
        TastebudError: The file or an export could not be rewritten. The next run finishes the removal.
    """
    if not name.strip():
        raise TastebudError("Name the user to forget.")
    user_id = _find_published_user(dataset, name)
    # Recorded before waiting for the run lock, so that the next publish leaves them out whatever happens.
    add_tombstone(dataset, user_id or name)
    record = execute_run(dataset, RunOptions(read_sources=False))
    if record.status == "failed" or record.export_errors:
        raise TastebudError(f"{record.error}\nThe next run that succeeds will remove {name}.")
    outcome = f"Removed {user_id} from" if user_id else f"There is no user {name} in"
    return [
        f"{outcome} {dataset.name}. No run will add them.",
        "tastebud cannot clean:",
        *(f"  {location}" for location in list_uncleaned_locations(dataset, user_id or name)),
    ]


def _find_published_user(dataset: DatasetConfig, name: str) -> str | None:
    """Another letter case matches too, unless `name` is already forgotten: forgetting ann twice must not remove Ann."""
    if not dataset.file.exists():
        return None
    with open_read_only(dataset) as connection:
        user_id = find_user(connection, name)
        published_hashes = [digest for (digest,) in connection.table("internal.tombstones").fetchall()]
    return None if user_id != name and read_tombstones(dataset, published_hashes).has_id(name) else user_id


def list_uncleaned_locations(dataset: DatasetConfig, user_id: str) -> list[str]:
    """Return a description of each location that may still hold `user_id`."""
    word_in_string = re.compile(rf"""["'].*(?<![^\W_]){re.escape(user_id)}(?![^\W_])""", re.IGNORECASE)
    return [
        *dict.fromkeys(location for source in dataset.sources for location in _list_source_locations(source)),
        *(
            f"{path}, line {number}, which names them (so may the dataset, as a source's name, until you remove it)"
            for path in dataset.config_paths
            for number, line in enumerate(read_text(path).splitlines(), start=1)
            if word_in_string.search(line) and not line.lstrip().startswith("schedule")
        ),
        f"logs of earlier runs: your terminal's, the system's, and Prefect's in {dataset.state_directory / 'prefect'}",
        "other datasets, tables of your own in the file, and backups",
    ]


def _list_source_locations(source: Source) -> list[str]:
    if not isinstance(connector := source.create_connector(), SnapshotConnector):
        return []
    with suppress(TastebudError, OSError):  # a missing file holds nobody
        if isinstance(source, MovieLensSource) and is_downloadable(source):  # listing its files would download it
            return [f"the downloaded set {path}" for path in source.state_directory.glob("downloads/*.zip")]
        paths = [path for partition in connector.list_partitions() for path in partition.paths]
        return [f"the source file {path}" for path in paths] or [f"the database of {source.name}"]
    return []
