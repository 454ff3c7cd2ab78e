"""Writes the sources that `tastebud add` was given to the config."""

import os
from collections.abc import Mapping

import click

from pipelines.cli.group import get_config_path
from pipelines.common.terminal import print_message


def make_config_relative(path: str) -> str:
    """Return `path`, which is relative to the working directory, relative to the config's directory."""
    from connectors.settings import expand_home

    directory, file = get_config_path().absolute().parent, expand_home(path)
    return str(file) if file.is_absolute() and not file.is_relative_to(directory) else os.path.relpath(file, directory)


def save_sources(*entries: Mapping[str, object]) -> None:
    """Validate and add the sources in `entries`. A key that is None or False keeps its default."""
    from pipelines.config.editing import add_sources

    explicit_entries = [
        {key: value for key, value in entry.items() if value is not None and value is not False} for entry in entries
    ]
    dataset = add_sources(get_config_path(), click.get_current_context().obj, explicit_entries)
    print_message(f"{dataset.name} reads {', '.join(source.name for source in dataset.sources)}. Next: tastebud run")
