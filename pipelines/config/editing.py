"""Adds and removes sources in tastebud.toml, keeping the user's comments and layout."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import TypeAdapter, ValidationError

from connectors.errors import SourceError, TastebudError
from connectors.registry import Source, require_common_kind
from connectors.settings import STATE_DIRECTORY_NAME, Kind
from pipelines.common.files import PRIVATE_FILE_MODE, create_private_directory, write_atomically
from pipelines.common.locks import acquire_lock
from pipelines.config.dataset import DatasetConfig
from pipelines.config.loading import describe_validation_error, has_secret, parse_config, protect_config, read_text

SourceEntry = dict[str, Any]


def add_sources(path: Path, dataset_name: str, entries: list[SourceEntry]) -> DatasetConfig:
    """Add each of `entries`, or update the source of the same name, and return the dataset.

    Raises:
        TastebudError: An entry is invalid, or its source cannot be read. Nothing is written.
    """
    with _edit_config(path) as document:
        added_names = {_merge_entry(document, path, dataset_name, entry) for entry in entries}
        dataset = parse_config(tomlkit.dumps(document), path).get_dataset(dataset_name)
        _inspect_sources(dataset, added_names)
    return dataset


def remove_source_entry(path: Path, dataset_name: str, source_name: str) -> None:
    """Delete the entry of the source `source_name`, if the config has one."""
    with _edit_config(path) as document:
        names = _list_source_names(document, path, dataset_name)
        if source_name in names:
            dataset_table = _get_dataset_table(document, dataset_name)
            del dataset_table["sources"][names.index(source_name)]
            if len(names) == 1:
                dataset_table["sources"] = []  # with no key at all, the dataset's table might vanish


@contextmanager
def _edit_config(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the config as a document, and write it back unless the block raises. Concurrent edits wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with acquire_lock(create_private_directory(path.parent / STATE_DIRECTORY_NAME) / "config.lock"):
        text = read_text(path) if path.exists() else ""
        parse_config(text, path)
        document = tomlkit.parse(text)
        yield document
        text = tomlkit.dumps(document)
        protect_config(path, text)
        write_atomically(path.resolve(), text.encode(), PRIVATE_FILE_MODE if has_secret(text) else 0o666)


def _merge_entry(document: tomlkit.TOMLDocument, path: Path, dataset_name: str, entry: SourceEntry) -> str:
    """Add `entry` to `document`, or merge its lists and dicts into the entry of the same source. Returns its name."""
    try:
        source_name = TypeAdapter(Source).validate_python(entry, context={"directory": path.absolute().parent}).name
    except ValidationError as error:
        raise TastebudError(describe_validation_error(error.errors()[0])) from None
    names = _list_source_names(document, path, dataset_name)
    dataset_table = _get_dataset_table(document, dataset_name)
    if not names:
        dataset_table.pop("sources", None)
    sources = dataset_table.setdefault("sources", tomlkit.aot())
    if source_name not in names:
        sources.append(entry)
        return source_name
    existing = sources[names.index(source_name)]
    for key, value in entry.items():
        match value:
            case list():
                existing[key] = list(dict.fromkeys([*existing.get(key, []), *value]))
            case dict():
                existing.setdefault(key, tomlkit.inline_table()).update(value)
            case _:
                existing[key] = value
    return source_name


def _get_dataset_table(document: Any, dataset_name: str) -> Any:
    datasets = document.setdefault("datasets", tomlkit.table(is_super_table=True))
    return datasets.setdefault(dataset_name, tomlkit.table(is_super_table=False))


def _list_source_names(document: tomlkit.TOMLDocument, path: Path, dataset_name: str) -> list[str]:
    dataset = parse_config(tomlkit.dumps(document), path).datasets.get(dataset_name)
    return [source.name for source in dataset.sources] if dataset else []


def _inspect_sources(dataset: DatasetConfig, added_names: set[str]) -> None:
    """Validate the added sources, and compare their kind with that of one other source that can be read."""
    kinds: dict[str, Kind] = {}
    for source in dataset.sources:
        if source.name not in added_names and not kinds:
            with suppress(SourceError):
                kinds[source.name] = source.create_connector().inspect_source()
    added_sources = [source for source in dataset.sources if source.name in added_names]
    require_common_kind(kinds | {source.name: source.create_connector().inspect_source() for source in added_sources})
