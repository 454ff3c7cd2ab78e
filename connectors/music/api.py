"""The interface of a listening service, which last.fm and ListenBrainz implement."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field

from connectors.errors import SourceError
from connectors.settings import Level

Count = Annotated[int, Field(ge=0, lt=2**37)]  # as Unix seconds, still a time that every client can display


class NotFoundError(SourceError):
    """The service has no such user or artist."""


class HiddenUserError(SourceError):
    """The user hides their plays."""


class Play(NamedTuple):
    artist: str
    track: str
    played_at: int  # Unix seconds


class PlayTotal(NamedTuple):
    artist: str
    track: str  # empty in an artist's total
    play_count: int
    artist_url: str | None = None


class Window(NamedTuple):
    """The plays from `start` to just before `end`. A fixed `end` keeps new plays from shifting the pages."""

    start: int
    end: int
    page: int = 1


class PlayPage(NamedTuple):
    plays: Sequence[Play]
    window: Window  # the request that returned this page
    remaining: Window | None  # what is left to read once this page is stored
    is_incomplete: bool = False  # the service withheld some of the page's plays


class ListeningApi(Protocol):
    """Methods retry temporary failures. They raise NotFoundError, HiddenUserError or another SourceError."""

    def fetch_user_name(self, user: str) -> str:
        """Return the service's spelling of `user`."""

    def iter_play_pages(self, user: str, window: Window) -> Iterator[PlayPage]:
        """Yield the plays in `window`, newest first, until a page has nothing `remaining`."""

    def fetch_play_totals(self, user: str, level: Level, limit: int) -> Sequence[PlayTotal]:
        """Return the `limit` artists or tracks that `user` has played most."""

    def fetch_neighbours(self, user: str, limit: int) -> list[str]:
        """Return up to `limit` users to crawl next."""

    def get_artist_url(self, artist: str) -> str | None:
        """Return the service's page for `artist`, if the name determines it."""
