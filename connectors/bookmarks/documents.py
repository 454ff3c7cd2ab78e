"""Detects the format of a bookmark document from its content, and parses it."""

import json
import re
from collections.abc import Callable
from xml.etree import ElementTree

from connectors.bookmarks.html_export import parse_netscape, parse_pocket
from connectors.bookmarks.posts import parse_json_posts, parse_xml_posts
from connectors.bookmarks.rows import Document
from connectors.errors import SourceError
from connectors.text import decode_text

MAX_DOCUMENT_BYTES = 256 * 2**20
DETECTION_LENGTH = 5_000  # characters in which an HTML export must identify itself

_FIRST_ELEMENT = re.compile(r"<([A-Za-z][\w:]*)")
_ROOT_WITHOUT_DOCTYPE = re.compile(r"(?:<\?[^<>]*\?>\s*)*<[A-Za-z]")
_NETSCAPE_SIGNATURE = re.compile(r"netscape-bookmark-file|<DL><p>|<DT>\s*+<(?:A|H3)\b[^>]*?\bADD_DATE=", re.IGNORECASE)
_POCKET_SIGNATURE = re.compile(r"<title>\s*+Pocket Export|<a\s[^>]*?\btime_added=", re.IGNORECASE)


def parse_document(data: bytes, name: str) -> Document:
    """Parse an HTML, JSON or XML document. Raise a SourceError that starts with `name` if that fails."""
    text = decode_text(data, name).strip()
    try:
        return _parse_by_format(data, text)
    except (ValueError, ElementTree.ParseError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise SourceError(f"{name} could not be read as bookmarks: {cause}.") from None


def detect_html_parser(text: str) -> Callable[[str], Document] | None:
    """Return the parser of the HTML export that `text` is the start of, or None if it is not one."""
    if _NETSCAPE_SIGNATURE.search(text, 0, DETECTION_LENGTH):
        return parse_netscape
    return parse_pocket if _POCKET_SIGNATURE.search(text, 0, DETECTION_LENGTH) else None


def _parse_by_format(data: bytes, text: str) -> Document:
    if not text:
        raise ValueError("it is empty")
    if text[0] in "[{":
        try:  # not `parse_json`, which rejects the control characters and lone surrogates that services emit
            return parse_json_posts(json.loads(text, strict=False))
        except json.JSONDecodeError as error:
            raise ValueError(f"its JSON is cut off or damaged at line {error.lineno}, column {error.colno}") from None
    root = element[1].lower() if (element := _FIRST_ELEMENT.search(text)) else ""
    if root in ("posts", "rss", "rdf:rdf", "feed"):
        return _parse_xml(data, text, root)
    if parse_html := parse_netscape if root == "dl" else detect_html_parser(text):
        return parse_html(text)
    _reject_entities(text)
    cause = "it is a web page" if root in ("html", "head", "title", "body", "h1") else "its format is unknown"
    raise ValueError(f"{cause}. Expected an export as HTML, CSV, JSON or XML, or an RSS or Atom feed")


def _parse_xml(data: bytes, text: str, root: str) -> Document:
    _reject_entities(text)
    if root == "posts":
        return parse_xml_posts(text)
    from connectors.bookmarks.syndication import parse_feed  # feedparser is slow to import

    return parse_feed(data, text, root)


def _reject_entities(text: str) -> None:
    if "<!ENTITY" in text and not _ROOT_WITHOUT_DOCTYPE.match(text):  # they can expand without bound
        raise ValueError("it declares XML entities")
