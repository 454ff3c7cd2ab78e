"""The commands that run or change datasets, and `status`."""

import sys
from pathlib import Path

import click

from connectors.errors import TastebudError
from pipelines.cli.group import Command, format_option, get_config_path, load_current_config
from pipelines.common.terminal import escape_control_characters, print_message


@click.command(cls=Command)
@click.argument("directory", metavar="[DIR]", default="tastebud-demo", type=click.Path(file_okay=False, path_type=Path))
def demo(directory: Path) -> None:
    """Build sample datasets offline, and show what they recommend."""
    from pipelines.cli.demo import run_demo

    run_demo(directory)


@click.command(cls=Command)
@click.argument("names", metavar="[DATASET]...", nargs=-1)
@click.option("--accept-shrink", is_flag=True, help="Accept a source that has lost more than max_shrink of its rows.")
def run(names: tuple[str, ...], accept_shrink: bool) -> None:
    """Ingest, compute and publish, once. All datasets by default."""
    from pipelines.common.records import get_exit_code
    from pipelines.scheduling.launch import run_once

    config = load_current_config()
    datasets = [config.get_dataset(name) for name in dict.fromkeys(names or config.datasets)]
    if not datasets:
        raise TastebudError(f"{get_config_path()} has no datasets. Add one with `tastebud add`.")
    statuses = [run_once(get_config_path(), dataset, accept_shrink=accept_shrink) for dataset in datasets]
    sys.exit(get_exit_code(statuses))


@click.command(cls=Command)
@click.option("--port", type=click.IntRange(0, 65535), default=4200, show_default=True, help="0 selects a free port.")
def serve(port: int) -> None:
    """Run the datasets on their schedules, with Prefect's server and UI, until stopped."""
    from pipelines.scheduling.launch import serve_project

    serve_project(get_config_path(), port)


@click.command(cls=Command)
@format_option
def status(output_format: str) -> None:
    """Show each dataset's freshness, sizes, last run and next run. Exits as the last runs did, or 1 if overdue."""
    from pipelines.cli.status_report import print_statuses
    from pipelines.common.records import get_exit_code
    from pipelines.services.status import get_status

    statuses = [get_status(dataset, get_config_path()) for dataset in load_current_config().datasets.values()]
    print_statuses(statuses, output_format)
    sys.exit(get_exit_code([dataset_status.exit_status for dataset_status in statuses]))


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("source")
def remove(name: str, source: str) -> None:
    """Delete a source and its rows. SOURCE is its name, its location, or its type if that is unique."""
    from pipelines.common.records import get_exit_code
    from pipelines.services.remove import remove_source

    source_name, record = remove_source(get_config_path(), name, source)
    print_message(f"Removed {source_name} from {name}.\n{record.format_report(name)}")
    sys.exit(get_exit_code([record.status]))


@click.command(cls=Command)
@click.argument("name", metavar="DATASET")
@click.argument("user")
def forget(name: str, user: str) -> None:
    """Remove a user from a dataset, and exclude them from all later runs."""
    from pipelines.services.forget import forget_user

    click.echo(escape_control_characters("\n".join(forget_user(load_current_config().get_dataset(name), user))))


COMMANDS = (demo, run, serve, status, remove, forget)
