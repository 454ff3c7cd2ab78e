"""Item ids, so that one artist or page is one item whichever source names it."""

import re
import unicodedata
from functools import lru_cache

from url_normalize import try_normalize

from connectors.redact import strip_credentials

_HTTP_URL = re.compile(r"https?://[^/?#]", re.IGNORECASE)
# Most URLs need no escaping or resolving. Matching these is ten times as fast as `_normalize_any_url`.
_PLAIN_URL = re.compile(
    r"""(?P<origin>https?://(?:[a-z0-9]++(?:-[a-z0-9]++)*+\.)++[a-z]++)
        (?P<path>(?:/[\w-][\w.-]*+)*+)/?
        (?:\?(?P<query>[\w-]++=[\w.-]*+(?:&[\w-]++=[\w.-]*+)*+))?
        (?:\#[\w-]*+)?""",
    re.ASCII | re.VERBOSE,
)
_ROUTE = re.compile(r"#(?:!/?|/)[^/]")  # a fragment that identifies a page of a single-page application


def normalize_artist(name: str) -> str:
    """Return an artist's item id, which ignores case, spacing and Unicode form. Punctuation stays: `!!!` is a band."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def normalize_url(url: str) -> str | None:
    """Return a page's item id, or None if `url` is not a well-formed http(s) URL."""
    if not (plain := _PLAIN_URL.fullmatch(url)):
        return _normalize_any_url(url)
    parameters = [parameter.split("=") for parameter in plain["query"].split("&")] if plain["query"] else []
    parameters.sort(key=lambda parameter: parameter[0])
    query = "&".join(f"{name}={value}" for name, value in parameters if _is_kept_parameter(name))
    return f"{plain['origin']}{plain['path'] or '/'}{'?' if query else ''}{query}"


@lru_cache(maxsize=4096)
def _is_kept_parameter(name: str) -> bool:
    """Return false for the name of a tracking parameter or a credential."""
    url = f"https://example.org/?{name}=1"
    return _normalize_any_url(url) == url


def _normalize_any_url(url: str) -> str | None:
    url = strip_credentials(url.strip())
    if not _HTTP_URL.match(url):
        return None
    return try_normalize(
        url,
        remove_tracking_params=True,
        sort_query=True,
        strip_fragment=not _ROUTE.search(url),
        strip_credentials=True,
        remove_trailing_slash=True,
        collapse_slashes=False,  # a path may hold another URL, as the Wayback Machine's do
    )
