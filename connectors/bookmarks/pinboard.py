"""Reads a whole account through the Pinboard API.

Cursor: ("account", user) -> {version, requested_at}: what the stored rows reflect, and when posts/all was last called.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from connectors.batch import Batch, Cursor
from connectors.bookmarks.documents import MAX_DOCUMENT_BYTES, parse_document
from connectors.bookmarks.rows import build_batch
from connectors.bookmarks.services import resolve_service
from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError
from connectors.http import Client, Response, call_with_retries
from connectors.ids import normalize_id

DOWNLOAD_INTERVAL_SECONDS = 300  # Pinboard's limit for posts/all
REQUEST_INTERVAL_SECONDS = 3  # its limit for any method
TOKEN_HELP = "Set PINBOARD_TOKEN to the user:TOKEN shown at https://pinboard.in/settings/password."


class _LastUpdate(BaseModel):
    update_time: str


def read_account(source: BookmarksSource, cursor: Cursor, is_forgotten: Callable[[str], bool]) -> Iterator[Batch]:
    """Yield all bookmarks of PINBOARD_TOKEN's account in place of the stored ones, if the account has changed."""
    token = os.environ.get("PINBOARD_TOKEN", "").strip()
    account, _, secret = token.partition(":")
    if not (account and secret):
        raise SourceError(f"The Pinboard API needs a token. {TOKEN_HELP}")
    user = normalize_id(source.user or account)
    if is_forgotten(user):
        return
    client = Client(source.requests_per_second / REQUEST_INTERVAL_SECONDS)

    def call_method(method: str) -> Response:
        url = f"{resolve_service(source).base_url}/posts/{method}"
        response = client.send_request(url, {"format": "json", "auth_token": token}, max_bytes=MAX_DOCUMENT_BYTES)
        if response.status in (401, 403):
            raise SourceError(f"Pinboard refused the token. {TOKEN_HELP}")
        response.raise_for_status()
        return response

    key = "account", user
    entry = cursor.get(key, {"version": None, "requested_at": 0})
    version = [_parse_update_time(call_with_retries(lambda: call_method("update"))), source.include_private]
    if version == entry["version"]:
        return
    if time.time() < entry["requested_at"] + DOWNLOAD_INTERVAL_SECONDS:
        yield Batch(notes=["Pinboard allows one download in five minutes. A later run will fetch the changes."])
        return
    # A failed download counts towards the limit too, so it is recorded first and not retried.
    entry = entry | {"requested_at": time.time()}
    yield Batch(cursor={key: entry})
    response = call_method("all")
    document = replace(parse_document(response.body, response.url), owner=user)
    batch = build_batch(document, include_private=source.include_private, is_shared=False)
    batch.replaced_users = [user]
    batch.cursor[key] = entry | {"version": version}
    yield batch


def _parse_update_time(response: Response) -> str:
    try:
        return _LastUpdate.model_validate_json(response.body).update_time
    except ValidationError:
        raise SourceError(f"{response.url} sent a response that is not Pinboard's.") from None
