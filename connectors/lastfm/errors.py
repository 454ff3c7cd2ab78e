"""Translates last.fm's error codes and pylast's exceptions."""

from collections.abc import Callable
from typing import TypeVar

import pylast

from connectors.crawling import RequestRejectedError
from connectors.errors import SourceError, TemporaryError
from connectors.music.api import HiddenUserError, NotFoundError
from connectors.redact import redact_secrets

KEY_HELP = (
    "Create one at https://www.last.fm/api/account/create and set LASTFM_API_KEY. "
    "A key reportedly works only while its owner has a paid Last.fm Pro account. "
    "ListenBrainz, a Spotify history and a scrobble export need no key: see docs/sources/music.md."
)

T = TypeVar("T")


def call_pylast(function: Callable[[], T]) -> T:
    """Call `function`, and replace pylast's exceptions, which contain the API key, with a SourceError."""
    try:
        return function()
    except (pylast.PyLastError, IndexError, AttributeError, UnicodeDecodeError, ValueError) as error:
        if isinstance(error, pylast.WSError) and str(error.status).isdecimal():
            raise translate_error(int(error.status), error.details) from None
        if isinstance(cause := getattr(error, "underlying_error", None), SourceError):
            raise cause from None
        raise TemporaryError("The server sent a response that is not last.fm's.") from None


def translate_error(code: int, message: str) -> SourceError:
    """Return the exception for last.fm's error `code`. pylast reports an HTTP 5xx status as a code too."""
    detail = f"error {code}: {redact_secrets(message)[:200].rstrip('.')}"
    match code:
        case 6:
            return NotFoundError("last.fm has no such user. Check the spelling.")
        case 17:
            return HiddenUserError("their plays are hidden")
        case 2 | 8 | 11 | 16 | 29 | 500 | 502 | 503 | 504:
            return TemporaryError(f"last.fm keeps failing ({detail}). A later run will try again.")
        case 10 | 26:
            return RequestRejectedError(f"last.fm refused the API key ({detail}). {KEY_HELP}")
    return RequestRejectedError(f"last.fm refused the request ({detail}). If the key is at fault: {KEY_HELP}")
