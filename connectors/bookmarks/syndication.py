"""RSS and Atom feeds."""

import calendar
import io
import re

import feedparser

from connectors.bookmarks.dates import build_document
from connectors.bookmarks.rows import Bookmark, Document

_ADDRESS_AND_NAME = re.compile(r"[^\s@]+@\S+ \((.+)\)")  # an author in RSS 2.0


def parse_feed(data: bytes, text: str, root: str) -> Document:
    """Parse `data`, whose decoded form is `text` and whose root element is `root`. Raise ValueError if truncated."""
    # A stream, because feedparser opens a bare argument that looks like a path.
    feed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    if feed.bozo and not text.lower().endswith(f"</{root}>"):
        raise ValueError("the feed is cut off")
    bookmarks = [
        Bookmark(entry.get("link", ""), entry.get("title", ""), _get_tags(entry, root), user=_get_author(entry, root))
        for entry in feed.entries
    ]
    return build_document(bookmarks, [_get_date(entry) for entry in feed.entries])


def _get_tags(entry: feedparser.FeedParserDict, root: str) -> list[str]:
    tags = [tag.get("term") or "" for tag in entry.get("tags", [])]
    return " ".join(tags).split() if root == "rdf:rdf" else tags  # one dc:subject holds them all


def _get_date(entry: feedparser.FeedParserDict) -> str:
    if time := entry.get("published_parsed") or entry.get("updated_parsed"):
        return str(calendar.timegm(time))
    return entry.get("published") or entry.get("updated", "")


def _get_author(entry: feedparser.FeedParserDict, root: str) -> str:
    if root == "feed":
        return entry.get("author_detail", {}).get("name") or entry.get("author", "")
    # feedparser's own split recognises only short top-level domains: it names `ann@a.social` "al".
    author = entry.get("author", "")
    return match[1] if (match := _ADDRESS_AND_NAME.fullmatch(author)) else author
