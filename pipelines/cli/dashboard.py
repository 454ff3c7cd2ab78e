"""The command that starts the web server."""

from importlib.util import find_spec

import click

from connectors.errors import TastebudError
from pipelines.cli.group import Command, get_config_path

EXTRA_MODULES = ("fastapi", "httptools", "jinja2", "pygal")


@click.command(cls=Command)
@click.option("--port", type=click.IntRange(1, 65535), default=8501, show_default=True, help="The port to listen on.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Unless it is a loopback address, every request needs the token.",
)
def dashboard(port: int, host: str) -> None:
    """Serve the dashboard and the HTTP API until stopped."""
    if not all(map(find_spec, EXTRA_MODULES)):
        raise TastebudError(
            "The dashboard is an extra. In tastebud's source directory, run: "
            'pip install ".[dashboard]" (or uv sync --extra dashboard).'
        )
    from pipelines.web.server import run_server

    run_server(
        get_config_path().absolute(),
        host,
        port,
        on_listening=lambda url: click.echo(f"The dashboard is at {url}\nStop it with Ctrl-C."),
    )
