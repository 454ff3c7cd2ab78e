"""`tastebud demo`: builds the sample datasets, prints their recommendations and suggests the next commands."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from connectors.errors import TastebudError
from pipelines.cli.output import print_rows
from pipelines.common.terminal import print_message
from pipelines.config.editing import add_sources
from pipelines.config.loading import CONFIG_NAME
from pipelines.demo import SAMPLES
from pipelines.services.query import open_connection
from pipelines.services.recommend import ListOptions, recommend_to_user
from pipelines.workflow.run import execute_run

CONFIG_MARKER = "# The tastebud demo."
CONFIG_HEADER = f"{CONFIG_MARKER} All users and their interactions are synthetic, except in the critics dataset.\n"
NEXT_COMMANDS = """\
recommend movies --like Alien --like "The Matrix"
similar movies --item "Toy Story"
recommend shop coffee-01 --filter "stock>0" --filter "price<30"
bought-together shop Tent
sql critics "FROM user_similarity('Mick LaSalle', 'Jack Matthews')"
dashboard"""


def run_demo(directory: Path) -> None:
    """Build every sample in `directory`, which must be new, empty or an earlier demo's."""
    config_path = create_config(directory)
    print_message("Building the samples. The first run after an install also compiles the kernels.")
    for name, sample in SAMPLES.items():
        dataset = add_sources(config_path, name, sample.write_sample(directory))
        record = execute_run(dataset)
        if record.error:
            raise TastebudError(record.error)
        click.secho(f"\n{name}: for user {sample.EXAMPLE_USER}", bold=True)
        with open_connection(dataset) as connection:
            result = recommend_to_user(connection, dataset, sample.EXAMPLE_USER, ListOptions(n=5))
            print_rows(connection, result.relation.project("rank", "title", "because"), "table")
    click.echo(f"\nTry next:\n  cd {shlex.quote(str(directory))}")
    for command in NEXT_COMMANDS.splitlines():
        click.echo(f"  {get_executable()} {command}")


def create_config(directory: Path) -> Path:
    """Return the path of the demo's config in `directory`, creating both if need be."""
    config_path = directory / CONFIG_NAME
    if not (config_path.exists() and config_path.read_bytes().startswith(CONFIG_MARKER.encode())):
        if directory.exists() and any(not path.name.startswith(".") for path in directory.iterdir()):
            raise TastebudError(f"{directory} contains other files. Give the demo a new or empty directory.")
        directory.mkdir(parents=True, exist_ok=True)
        config_path.write_text(CONFIG_HEADER)
    return config_path


def get_executable() -> str:
    """Return a command that starts tastebud from any directory, even if its environment is not activated."""
    path = Path(sys.argv[0]).absolute()
    return "tastebud" if path.name != "tastebud" or shutil.which("tastebud") == str(path) else shlex.quote(str(path))
