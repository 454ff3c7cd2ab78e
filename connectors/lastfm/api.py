"""Requests to last.fm. pylast fetches users and tags; bulk rows come as JSON, which can be checked for gaps."""

import os
from collections.abc import Callable, Iterator
from urllib.parse import parse_qsl, quote_plus

import httpx2
import pylast
from pydantic import ValidationError

from connectors.batch import MAX_FIELD_LENGTH
from connectors.crawling import RequestRejectedError
from connectors.errors import TemporaryError
from connectors.http import MEGABYTE, Client, Params, Response, call_with_retries
from connectors.keys import normalize_url
from connectors.lastfm.errors import KEY_HELP, call_pylast, translate_error
from connectors.lastfm.responses import Page, RecentTrack, ResponseBody, Row, TopArtist, TopTrack
from connectors.music.api import NotFoundError, Play, PlayPage, PlayTotal, Window
from connectors.redact import strip_credentials
from connectors.settings import Level

MAX_RESPONSE_BYTES = 4 * MEGABYTE  # a full page is about 0.2 MB
PAGE_SIZE = 200  # the documented maximum
SMALL_PAGE_SIZE = 50  # divides PAGE_SIZE


class LastfmApi:
    """Implements `ListeningApi`. The constructor raises RequestRejectedError if LASTFM_API_KEY is not set."""

    def __init__(self, client: Client, url: str) -> None:
        self._client, self._url = client, url
        self._key = os.environ.get("LASTFM_API_KEY", "").strip()
        if not self._key:
            raise RequestRejectedError(f"last.fm needs an API key. {KEY_HELP}")
        self._network = pylast.LastFMNetwork(api_key=self._key, proxy={"https://": _Transport(self._send_request)})

    def fetch_user_name(self, user: str) -> str:
        listener = self._network.get_user(user)
        return call_with_retries(lambda: call_pylast(lambda: listener.get_name(properly_capitalized=True) or user))

    def iter_play_pages(self, user: str, window: Window) -> Iterator[PlayPage]:
        remaining: Window | None = window
        total = None
        while remaining:
            page, plays = self._fetch_plays(user, window, PAGE_SIZE)
            if len(plays) < page.expected_row_count:
                plays = sorted({*plays, *self._fetch_in_small_pages(user, window, page.expected_row_count)})
            if total in (None, page.total):
                remaining = None if page.is_last else _get_remaining_window(window, plays)
                yield PlayPage(plays, window, remaining, is_incomplete=len(plays) < page.expected_row_count)
                window, total = window._replace(page=window.page + 1), page.total
            else:  # a late or deleted play has shifted the pages, so continue from the time reached before
                yield PlayPage(plays, window, remaining)
                window, total = remaining, None

    def fetch_play_totals(self, user: str, level: Level, limit: int) -> list[PlayTotal]:
        params: Params = {"period": "overall", "limit": limit}
        if level == "track":
            tracks = self._fetch_page(ResponseBody[TopTrack], "user.getTopTracks", user, params).rows
            return [PlayTotal(row.artist, row.track, row.play_count) for row in tracks]
        artists = self._fetch_page(ResponseBody[TopArtist], "user.getTopArtists", user, params).rows
        return [PlayTotal(row.artist, "", row.play_count, _sanitize_url(row.url)) for row in artists]

    def fetch_neighbours(self, user: str, limit: int) -> list[str]:
        try:  # pylast retries paged requests itself
            friends = call_pylast(lambda: self._network.get_user(user).get_friends(limit))
        except NotFoundError:  # also the response for a user with no friends
            return []
        return [friend.name for friend in friends if friend.name]

    def get_artist_url(self, artist: str) -> str:
        # last.fm decodes the name twice, so a plus sign that is encoded once becomes a space.
        return f"https://www.last.fm/music/{quote_plus(artist.replace('+', '%2B'))}"

    def fetch_tags(self, artist: str, limit: int) -> list[str]:
        """Return up to `limit` top tags of `artist` in lower case, or none if the artist is unknown."""
        subject = self._network.get_artist(artist)
        try:
            tags = call_with_retries(lambda: call_pylast(lambda: subject.get_top_tags(limit)))
        except NotFoundError:
            return []
        names = (tag.item.get_name() for tag in tags)
        return list(dict.fromkeys(name.lower() for name in names if name))

    def _fetch_plays(self, user: str, window: Window, page_size: int) -> tuple[Page[RecentTrack], list[Play]]:
        params = {"limit": page_size, "page": window.page, "to": window.end}
        if window.start > 0:
            params["from"] = window.start
        page = self._fetch_page(ResponseBody[RecentTrack], "user.getRecentTracks", user, params)
        return page, [Play(row.artist, row.track, row.played_at) for row in page.rows if row.played_at is not None]

    def _fetch_in_small_pages(self, user: str, window: Window, row_count: int) -> Iterator[Play]:
        """Yield the first `row_count` plays of the page that `window` names, requested SMALL_PAGE_SIZE at a time."""
        first_row = (window.page - 1) * PAGE_SIZE
        for offset in range(first_row, first_row + min(row_count, PAGE_SIZE), SMALL_PAGE_SIZE):
            _, plays = self._fetch_plays(user, window._replace(page=offset // SMALL_PAGE_SIZE + 1), SMALL_PAGE_SIZE)
            yield from plays

    def _fetch_page(self, schema: type[ResponseBody[Row]], method: str, user: str, params: Params) -> Page[Row]:
        query = {"method": method, "user": user, "api_key": self._key, "format": "json", **params}
        return call_with_retries(lambda: _parse_page(self._send_request(query), schema, user))

    def _send_request(self, params: Params) -> Response:
        return self._client.send_request(self._url, params, max_bytes=MAX_RESPONSE_BYTES)


class _Transport(httpx2.BaseTransport):
    """Routes pylast's requests through our client, to the configured URL."""

    def __init__(self, send_request: Callable[[Params], Response]) -> None:
        self._send_request = send_request

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        response = self._send_request(dict(request.url.params) | dict(parse_qsl(request.read().decode())))
        return httpx2.Response(response.status, content=response.body)


def _parse_page(response: Response, schema: type[ResponseBody[Row]], user: str) -> Page[Row]:
    try:  # the body takes precedence over the status: errors arrive with HTTP 200, and valid results with 404
        body = schema.model_validate_json(response.body)
    except ValidationError:
        body = schema()
    if body.error is not None:
        raise translate_error(body.error, body.message)
    if body.page is None:
        raise TemporaryError(f"{response.url} sent a response that is not last.fm's (HTTP {response.status}).")
    if body.page.user.casefold() != user.casefold():
        raise TemporaryError("last.fm responded with another user's data.")
    return body.page


def _get_remaining_window(window: Window, plays: list[Play]) -> Window:
    """Return what follows `plays`, bounded by time if possible, because page numbers shift between runs."""
    end = min((play.played_at + 1 for play in plays), default=window.end)  # that second may span two pages
    return Window(window.start, end) if end < window.end else window._replace(page=window.page + 1)


def _sanitize_url(url: str) -> str | None:
    return strip_credentials(url) if len(url) <= MAX_FIELD_LENGTH and normalize_url(url) else None
