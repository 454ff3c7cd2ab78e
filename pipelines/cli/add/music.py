"""The music sources of `tastebud add`."""

from pathlib import Path

import click

from pipelines.cli.add.saving import make_config_relative, save_sources
from pipelines.cli.group import Command

EXPORT_SUFFIXES = (".zip", ".json", ".jsonl", ".gz")


@click.command("lastfm", cls=Command)
@click.argument("users", nargs=-1, required=True)
@click.option("--friends", type=click.IntRange(0), metavar="DEPTH", help="How far to follow friends; 2 by default.")
@click.option("--api-url", metavar="URL", help="Instead of last.fm's own.")
def add_lastfm(users: tuple[str, ...], **options: object) -> None:
    """last.fm listeners and their friends. The key comes from LASTFM_API_KEY."""
    save_sources({"type": "lastfm", "users": list(users), **options})


@click.command("listenbrainz", cls=Command)
@click.argument("arguments", nargs=-1, required=True, metavar="NAME|FILE...")
@click.option("--user", metavar="NAME", help="Whose export this is, instead of the name in it.")
@click.option("--api-url", metavar="URL", help="Instead of ListenBrainz's own.")
def add_listenbrainz(arguments: tuple[str, ...], user: str | None, api_url: str | None) -> None:
    """ListenBrainz users and those similar to them, or an export. A token, if any, comes from LISTENBRAINZ_TOKEN."""
    paths = [argument for argument in arguments if _is_export(argument)]
    users = [argument for argument in arguments if argument not in paths]
    if user and not paths:
        raise click.UsageError("--user names the owner of an export, and no FILE was given.")
    export = [{"paths": list(map(make_config_relative, paths)), "user": user}] if paths else []
    crawl = [{"users": users, "api_url": api_url}] if users else []
    save_sources(*({"type": "listenbrainz", **entry} for entry in (*export, *crawl)))


@click.command("spotify", cls=Command)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--user", metavar="NAME", help="Whose history this is; `me` by default.")
def add_spotify(files: tuple[str, ...], user: str | None) -> None:
    """A Spotify streaming history: the zip, its directory, or its JSON files."""
    save_sources({"type": "spotify", "paths": list(map(make_config_relative, files)), "user": user})


def _is_export(argument: str) -> bool:
    """Return whether `argument` is a path. A directory that only shares a user's name is not one."""
    path = Path(argument)
    return argument.lower().endswith(EXPORT_SUFFIXES) or path.is_file() or any(path.rglob("*.jsonl"))
