"""What all commands share: the config path, logging, and reporting expected errors without a traceback."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from connectors.errors import TastebudError
from connectors.redact import redact_secrets
from pipelines.common.terminal import configure_logging, escape_control_characters

if TYPE_CHECKING:
    from pipelines.config.loading import ProjectConfig


def store_config_path(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["config"] = path


def set_verbosity(context: click.Context, _: click.Parameter, verbose: bool) -> None:
    context.meta["verbose"] = verbose or context.meta.get("verbose")
    configure_logging(logging.DEBUG if context.meta["verbose"] else logging.INFO)


def create_shared_options() -> list[click.Option]:
    """Return the options that are accepted both before and after a command's name."""
    option = partial(click.Option, expose_value=False)
    path_type = click.Path(dir_okay=False, path_type=Path)
    return [
        option(["--config"], type=path_type, callback=store_config_path, help="Instead of ./tastebud.toml."),
        option(["-v", "--verbose"], is_flag=True, callback=set_verbosity, help="Log details."),
    ]


class Command(click.Command):
    """A command with the shared options, whose expected errors exit with code 1."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params += create_shared_options()

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise  # click exits without a message, as `| head` expects
        except (TastebudError, OSError) as error:
            raise click.ClickException(escape_control_characters(redact_secrets(str(error)))) from None


class Group(Command, click.Group):
    """A group that lists its commands in the order they were added."""

    command_class = Command

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="tastebud")
def tastebud() -> None:
    """Recommendations for films, music, bookmarks and shops, materialized in DuckDB. Start with `tastebud demo`."""


def get_config_path() -> Path:
    return click.get_current_context().meta.get("config", Path("tastebud.toml"))


def load_current_config() -> "ProjectConfig":
    from pipelines.config.loading import load_config

    return load_config(get_config_path())


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="The output format.",
)
