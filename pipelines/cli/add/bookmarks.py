"""The bookmarks source of `tastebud add`."""

from urllib.parse import quote

import click

from pipelines.cli.add.options import date_order_option
from pipelines.cli.add.saving import make_config_relative, save_sources
from pipelines.cli.group import Command, get_config_path


@click.command("bookmarks", cls=Command)
@click.argument("locations", nargs=-1, metavar="[FILE|URL]...")
@click.option("--user", metavar="NAME", help="Whose bookmarks these are, or whom a crawl starts from.")
@click.option("--shared", is_flag=True, help="Recommend unmarked bookmarks, such as a browser's, to other users.")
@click.option("--include-private", is_flag=True, help="Use bookmarks marked private too, for their owner only.")
@click.option("--service", metavar="NAME", help="A service to read: delicious, linkhut, pinboard or pinboard-api.")
@click.option("--tag", "tags", multiple=True, help="Where the crawl starts.")
@click.option("--base-url", metavar="URL", help="Instead of the service's own.")
@date_order_option
def add_bookmarks(
    locations: tuple[str, ...],
    user: str | None,
    service: str | None,
    tags: tuple[str, ...],
    base_url: str | None,
    **options: object,
) -> None:
    """Bookmark exports, feeds, or a service to crawl from a tag."""
    if (not locations and not service) or ((tags or base_url) and not service):
        raise click.UsageError("Give a FILE or URL, or --service NAME with --tag TAG.")
    entries: list[dict[str, object]] = [
        {"url": _make_url_distinct(location, user)} if "://" in location else {"path": make_config_relative(location)}
        for location in locations
    ]
    if service:
        entries.append({"service": service, "tags": list(tags) or None, "base_url": base_url})
    save_sources(*({"type": "bookmarks", **entry, "user": user, **options} for entry in entries))


def _make_url_distinct(url: str, user: str | None) -> str:
    """Return `url`, with `user` as its fragment if another user's feed differs from it only in a masked secret.

    The two would otherwise have one source name, and this one would replace the other. A fragment is never sent.
    """
    from connectors.bookmarks.settings import BookmarksSource
    from connectors.redact import describe_address
    from pipelines.config.loading import load_config

    path = get_config_path()
    if not (user and path.exists() and (dataset := load_config(path).datasets.get(click.get_current_context().obj))):
        return url
    is_taken = any(
        describe_address(feed.url) == describe_address(url) and feed.url != url and feed.user not in (None, user)
        for feed in dataset.sources
        if isinstance(feed, BookmarksSource) and feed.url
    )
    return f"{url}#{quote(user)}" if is_taken else url
