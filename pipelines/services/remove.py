"""Removes a source and its rows from a dataset."""

from pathlib import Path

from connectors.errors import TastebudError
from connectors.redact import describe_address
from pipelines.common.records import RunRecord
from pipelines.config.dataset import DatasetConfig
from pipelines.config.editing import remove_source_entry
from pipelines.config.loading import load_config
from pipelines.warehouse.staging import StagingLog
from pipelines.warehouse.stored_state import read_stored_state
from pipelines.workflow.check import RunOptions
from pipelines.workflow.run import execute_run


def remove_source(config_path: Path, dataset_name: str, source_text: str) -> tuple[str, RunRecord]:
    """Delete a source from the config and its rows from the dataset. Return its name, and the record of that run.

    `source_text` is the source's name, its location, or its type if only one has that. The source may already have
    left the config.

    Raises:
        TastebudError: `source_text` matches no source or several, or the run failed. It is safe to call again.
    """
    source_name = _find_source_name(load_config(config_path).get_dataset(dataset_name), source_text)
    remove_source_entry(config_path, dataset_name, source_name)
    options = RunOptions(read_sources=False, removed_sources=frozenset([source_name]))
    record = execute_run(load_config(config_path).get_dataset(dataset_name), options)
    if record.status == "failed":
        raise TastebudError(f"{record.error}\n{source_name} has left the config, but its rows remain. Remove it again.")
    return source_name, record


def _find_source_name(dataset: DatasetConfig, text: str) -> str:
    stored_names = [*read_stored_state(dataset).sources, *StagingLog(dataset, {}).list_sources()]
    names = list(dict.fromkeys([*(source.name for source in dataset.sources), *stored_names]))
    locations = {
        text,
        describe_address(text),
        dataset.normalize_path(text),
        dataset.normalize_path(str(Path(text).absolute())),
    }
    matches = (
        [name for name in names if name == text]
        or [name for name in names if name.partition(" ")[2] in locations]
        or [name for name in names if name.partition(" ")[0] == text]
    )
    if len(matches) != 1:
        problem = f"{text} could be {len(matches)} sources" if matches else f"{dataset.name} has no source {text}"
        raise TastebudError("\n  ".join([f"{problem}. Give one of these names:", *(matches or names)]))
    return matches[0]
