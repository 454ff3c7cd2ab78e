"""The connector of a `listenbrainz` source that crawls the API."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from connectors.batch import Batch, Cursor
from connectors.crawling import Crawl, schedule_round_robin
from connectors.http import Client
from connectors.listenbrainz.api import WEBSITE_URL, ListenBrainzApi
from connectors.listenbrainz.imports import detect_import
from connectors.listenbrainz.settings import ListenBrainzSource
from connectors.music.community import CommunityReader
from connectors.music.history import HistoryReader
from connectors.music.rows import RowWriter
from connectors.settings import Kind, Level


@dataclass(frozen=True)
class ListenBrainzConnector:
    source: ListenBrainzSource

    def inspect_source(self) -> Kind:
        return "counts"

    def crawl_batches(self, cursor: Cursor, is_forgotten: Callable[[str], bool], level: Level) -> Iterator[Batch]:
        source = self.source
        # ListenBrainz requires a contact in the User-Agent. By default it is the first seed's profile.
        profiles = (f"{WEBSITE_URL}/user/{quote(user, safe='')}" for user in source.users if not is_forgotten(user))
        client = Client(source.requests_per_second, source.contact or next(profiles, ""))
        api, crawl = ListenBrainzApi(client, source.api_url), Crawl(client, cursor, source.calls_per_run)
        writer = RowWriter(api, crawl)
        community = CommunityReader(
            api, crawl, writer, source, source.depth, source.similar_users_per_listener, level, is_forgotten
        )

        def iter_history_steps(user: str) -> Iterator[Batch]:
            # An unfinished backlog is not interrupted, so that a small budget still completes it.
            if ("backlog_window", user) not in crawl.cursor:
                yield detect_import(api, crawl, user)
            yield from HistoryReader(api, crawl, writer, user).iter_steps()

        def iter_steps() -> Iterator[Batch]:
            yield from community.register_seeds(source.users)
            histories = schedule_round_robin(map(iter_history_steps, community.seeds))
            yield from schedule_round_robin([community.iter_steps(), histories])

        return crawl.run_steps(source.name, iter_steps())
