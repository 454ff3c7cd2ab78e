"""Requests to ListenBrainz."""

import os
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote
from uuid import UUID

from pydantic import ValidationError

from connectors.crawling import RequestRejectedError
from connectors.errors import TemporaryError
from connectors.http import Client, Params, call_with_retries
from connectors.listenbrainz.responses import ListenCount, Listens, Payload, ResponseBody, SimilarUser, Total, Totals
from connectors.music.api import NotFoundError, Play, PlayPage, PlayTotal, Window
from connectors.settings import Level

PAGE_SIZE = 1_000  # the documented maximum
WEBSITE_URL = "https://listenbrainz.org"
TOKEN_HELP = f"Set LISTENBRAINZ_TOKEN to the user token shown at {WEBSITE_URL}/settings/."


class ListenBrainzApi:
    """Implements `ListeningApi`. It sends LISTENBRAINZ_TOKEN if that is set."""

    def __init__(self, client: Client, url: str) -> None:
        self._client = client
        self._root_url = url.rstrip("/").removesuffix("/1") + "/1"
        token = os.environ.get("LISTENBRAINZ_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):  # the HTTP library's own error would quote it
            raise RequestRejectedError(f"The token has a character that is not allowed. {TOKEN_HELP}")
        self._headers = {"Authorization": f"Token {token}"} if token else {}

    def fetch_user_name(self, user: str) -> str:
        # The payload's `user_id` echoes the request. Only a listen has the account's own spelling.
        listens = self._fetch_listens(user, {"count": 1}).listens
        return (listens[0].user_name if listens else None) or user

    def iter_play_pages(self, user: str, window: Window) -> Iterator[PlayPage]:
        remaining: Window | None = window
        while remaining:
            # `min_ts` would select the window's oldest listens instead of its newest, so `start` is applied here.
            payload = self._fetch_listens(user, {"count": PAGE_SIZE, "max_ts": remaining.end})
            page = _build_page(payload, remaining)
            yield page
            remaining = page.remaining

    def fetch_play_totals(self, user: str, level: Level, limit: int) -> list[PlayTotal]:
        entity = "recordings" if level == "track" else "artists"
        params: Params = {"count": limit, "range": "all_time"}
        totals = self._fetch_payload(ResponseBody[Totals], f"stats/user/{quote(user, safe='')}/{entity}", params)
        return [_convert_total(row) for row in totals.rows] if totals else []

    def fetch_neighbours(self, user: str, limit: int) -> list[str]:
        users = self._fetch_payload(ResponseBody[list[SimilarUser]], f"user/{quote(user, safe='')}/similar-users")
        return [similar.user_name for similar in users or [] if similar.user_name.strip()][:limit]

    def get_artist_url(self, artist: str) -> None:
        return None  # a page is addressed by MusicBrainz id

    def fetch_listen_count(self, user: str) -> int | None:
        """Return the number of all listens of `user`, or None if the server does not provide it."""
        with suppress(NotFoundError):
            if payload := self._fetch_payload(ResponseBody[ListenCount], f"user/{quote(user, safe='')}/listen-count"):
                return payload.count
        return None

    def _fetch_listens(self, user: str, params: Params) -> Listens:
        payload = self._fetch_payload(ResponseBody[Listens], f"user/{quote(user, safe='')}/listens", params)
        return payload or Listens(listens=[])

    def _fetch_payload(
        self, schema: type[ResponseBody[Payload]], path: str, params: Params | None = None
    ) -> Payload | None:
        """Return the payload at `path`, or None for HTTP 204: statistics that have not been calculated yet."""

        def fetch_once() -> Payload | None:
            response = self._client.send_request(f"{self._root_url}/{path}", params, self._headers)
            if response.status == 204:
                return None
            if response.status == 404:
                raise NotFoundError("ListenBrainz has no such user. Check the spelling.")
            if response.status in (401, 403):
                raise RequestRejectedError(f"ListenBrainz refused the request (HTTP {response.status}). {TOKEN_HELP}")
            response.raise_for_status()
            try:
                return schema.model_validate_json(response.body).payload
            except ValidationError:
                raise TemporaryError(f"{response.url} sent a response that is not ListenBrainz's.") from None

        return call_with_retries(fetch_once)


def _build_page(payload: Listens, window: Window) -> PlayPage:
    listens = [listen for listen in payload.listens if listen.listened_at < window.end]
    plays = [Play(row.artist, row.track, row.listened_at) for row in listens if row.listened_at >= window.start]
    oldest, is_full = min((listen.listened_at for listen in listens), default=-1), len(listens) >= PAGE_SIZE
    if oldest < window.start or (not is_full and oldest == payload.oldest_listen_ts):
        return PlayPage(plays, window, None)
    if oldest + 1 < window.end:  # the oldest second may span two pages
        return PlayPage(plays, window, Window(window.start, oldest + 1))
    # The API has no offset, so it cannot return more than one page of a single second.
    return PlayPage(plays, window, Window(window.start, oldest), is_incomplete=is_full)


def _convert_total(row: Total) -> PlayTotal:
    url = f"{WEBSITE_URL}/artist/{row.artist_mbid}" if isinstance(row.artist_mbid, UUID) else None
    return PlayTotal(row.artist_name, row.track_name, row.listen_count, url)
