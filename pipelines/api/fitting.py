"""`fit_dataset`: makes a project from data frames, and runs it."""

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from connectors.errors import TastebudError
from connectors.settings import STATE_DIRECTORY_NAME, expand_home
from connectors.table.settings import TableSource
from pipelines.api.dataset import Dataset
from pipelines.api.frames import DataFrame, convert_frame, write_frame
from pipelines.common.files import create_private_directory, write_atomically
from pipelines.common.locks import acquire_lock
from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import CONFIG_NAME, describe_validation_error, read_text, suggest_name
from pipelines.services.errors import InvalidArgumentError

CONFIG_HEADER = "# Written by tastebud.fit_dataset. Each call replaces the keys of the dataset that it fits.\n"
SOURCE_KEYS = TableSource.model_fields.keys() - {"type", "path", "items"}
DATASET_KEYS = DatasetConfig.model_fields.keys() - {"name", "sources"}


def fit_dataset(
    events: DataFrame,
    items: DataFrame | None = None,
    *,
    name: str = "dataset",
    directory: str | os.PathLike[str] | None = None,
    accept_shrink: bool = False,
    **keys: object,
) -> Dataset:
    """Compute recommendations from a pandas, Polars or Arrow data frame, with the checks that a file gets.

    Args:
        events: One row per rating, play or purchase. Columns with usual names are detected.
        items: One row per item: its id, and any of title, url, tags and attributes to filter on.
        name: The dataset's name, and so that of its file.
        directory: Where to keep the dataset's file and config. By default they are deleted with the returned object.
        accept_shrink: Replace an earlier fit in `directory` even if `events` has far fewer rows.
        keys: Keys of a `table` source, such as `user="customer_id"`, and of a dataset, such as `top_n=50`.

    Raises:
        InvalidArgumentError: A key is unknown or invalid, or an argument is not a data frame.
        TastebudError: The data fails a check, or the run fails.
    """
    frames = {"events": convert_frame(events, "events")}
    if items is not None:
        frames["items"] = convert_frame(items, "items")
    paths = {parameter: f"{STATE_DIRECTORY_NAME}/frames/{name}/{parameter}.parquet" for parameter in frames}
    settings = _validate_keys(name, paths, keys)
    root = Path(tempfile.mkdtemp(prefix="tastebud-")) if directory is None else expand_home(str(directory)).absolute()
    try:
        with acquire_lock(create_private_directory(root / STATE_DIRECTORY_NAME) / "fit.lock"):
            _write_config(root / CONFIG_NAME, name, settings)
            for parameter, frame in frames.items():
                (root / paths[parameter]).parent.mkdir(parents=True, exist_ok=True)
                write_frame(frame, root / paths[parameter])
            dataset = Dataset(name, root / CONFIG_NAME)
            _run_pipeline(dataset, accept_shrink)
    except BaseException as error:
        if directory is None:
            shutil.rmtree(root, ignore_errors=True)
        if isinstance(error, OSError):
            raise TastebudError(f"The dataset cannot be written to {root}: {error.strerror}.") from error
        raise
    if directory is None:
        weakref.finalize(dataset, _remove_directory, root, os.getpid())
    return dataset


def _validate_keys(name: str, paths: Mapping[str, str], keys: Mapping[str, object]) -> dict[str, object]:
    """Return the dataset's table of the config. A key whose value is None keeps its default."""
    known_keys = SOURCE_KEYS | DATASET_KEYS
    if unknown_key := next((key for key in keys if key not in known_keys), None):
        raise InvalidArgumentError(f"{unknown_key} is not a known key.{suggest_name(unknown_key, known_keys)}")
    source = {"type": "table", "path": paths["events"], "items": paths.get("items")}
    source_keys = {key: value for key, value in keys.items() if key in SOURCE_KEYS and value is not None}
    dataset_keys = {key: value for key, value in keys.items() if key in DATASET_KEYS and value is not None}
    try:
        sources = [TableSource.model_validate(source | source_keys)]
        config = DatasetConfig.model_validate({"name": name, **dataset_keys, "sources": sources})
    except ValidationError as error:
        raise InvalidArgumentError("\n".join(map(describe_validation_error, error.errors()))) from None
    return config.model_dump(mode="json", exclude={"name"}, exclude_unset=True, exclude_none=True)


def _write_config(path: Path, name: str, settings: dict[str, object]) -> None:
    text = read_text(path) if path.exists() else CONFIG_HEADER
    if not text.startswith(CONFIG_HEADER):
        raise InvalidArgumentError(f"{path} was not written by fit_dataset. Choose another directory.")
    datasets = tomlkit.parse(text).unwrap().get("datasets", {}) | {name: settings}
    write_atomically(path, (CONFIG_HEADER + tomlkit.dumps({"datasets": datasets})).encode())


def _run_pipeline(dataset: Dataset, accept_shrink: bool) -> None:
    """Run `dataset`, and raise any error of its source in terms of `fit_dataset`'s parameters."""
    try:
        record = dataset.run_pipeline(accept_shrink=accept_shrink)
    except TastebudError as error:
        raise TastebudError(_rewrite_message(str(error))) from None
    if record.error:  # the source was rejected and the earlier fit remains, or an export failed
        raise TastebudError(_rewrite_message(record.error))


def _rewrite_message(message: str) -> str:
    """Replace the Parquet files in `message` with their parameters, and command-line options with keywords."""
    message = re.sub(r"^table \S+events\.parquet: ", "", message)
    message = re.sub(r"(?:\S*/)?\b(events|items)\.parquet", r"\1", message)
    message = re.sub(r"`?tastebud run (?:\S+ )?--accept-shrink`?", "fit_dataset with accept_shrink=True", message)
    message = re.sub(r" \(`[^`]+` in the config\)", "", message)
    return re.sub(r"(?<!\S)--([a-z][a-z-]*) ", lambda option: option[1].replace("-", "_") + "=", message)


def _remove_directory(directory: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a forked child must not delete its parent's dataset
        shutil.rmtree(directory, ignore_errors=True)
