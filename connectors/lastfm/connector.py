"""The connector of a `lastfm` source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from connectors.batch import Batch, Cursor
from connectors.crawling import Crawl, schedule_round_robin
from connectors.http import Client
from connectors.lastfm.api import LastfmApi
from connectors.lastfm.settings import LastfmSource
from connectors.lastfm.tags import iter_tag_steps
from connectors.music.community import CommunityReader
from connectors.music.history import HistoryReader
from connectors.music.rows import RowWriter
from connectors.settings import Kind, Level

BUDGET_FRACTION_BEFORE_TAGS = 0.8


@dataclass(frozen=True)
class LastfmConnector:
    source: LastfmSource

    def inspect_source(self) -> Kind:
        return "counts"

    def crawl_batches(self, cursor: Cursor, is_forgotten: Callable[[str], bool], level: Level) -> Iterator[Batch]:
        source, client = self.source, Client(self.source.requests_per_second)
        api, crawl = LastfmApi(client, source.api_url), Crawl(client, cursor, source.calls_per_run)
        writer = RowWriter(api, crawl, queues_tags=True)
        community = CommunityReader(
            api, crawl, writer, source, source.friends, source.friends_per_listener, level, is_forgotten
        )

        def iter_steps() -> Iterator[Batch]:
            yield from community.register_seeds(source.users)
            histories = [HistoryReader(api, crawl, writer, seed).iter_steps() for seed in community.seeds]
            play_steps = schedule_round_robin([community.iter_steps(), schedule_round_robin(histories)])
            yield from crawl.take_steps(play_steps, BUDGET_FRACTION_BEFORE_TAGS)
            yield from iter_tag_steps(api, crawl)
            # The budget that tags leave goes back to plays, and then to the tags of the artists that those add.
            if batch := next(play_steps, None):
                yield batch
                yield from play_steps
                yield from iter_tag_steps(api, crawl)

        return crawl.run_steps(source.name, iter_steps())
