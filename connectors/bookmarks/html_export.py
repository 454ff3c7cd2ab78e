"""The Netscape bookmark format of browsers and most services, and Pocket's HTML list.

Neither is valid HTML. An HTML parser reads `&center=2` as `¢er=2`, and loses everything after an unclosed `<script>`
in a note, so the structural tags are found by a regular expression and each entry is parsed alone.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connectors.bookmarks.categories import is_user_category
from connectors.bookmarks.dates import build_document
from connectors.bookmarks.rows import Bookmark, Document
from connectors.text import decode_entities

MAX_LIST_DEPTH = 100

_NETSCAPE_ELEMENT = re.compile(r"<DT>\s*+<(A(?=\s)|H3\b)|<(/?DL)\s*+>", re.IGNORECASE)
_POCKET_ELEMENT = re.compile(r"<LI>\s*+<(A)(?=\s)", re.IGNORECASE)
_REST_OF_TAG = re.compile(r'(?:[^>"]++|"[^"]*+")*+>')
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+))""")
_TEXT_END = re.compile(r"</(?:A|H3)\s*+>|</?D[DT]>|\Z", re.IGNORECASE)
_ENTITY_IN_URL = re.compile(r"&(?:amp|lt|gt|quot|apos|#\w{1,8});")
_HTML_START, _HTML_END = re.compile(r"<html\b", re.IGNORECASE), re.compile(r"</html\s*>", re.IGNORECASE)
_BUILT_IN_ATTRIBUTES = {"PERSONAL_TOOLBAR_FOLDER", "UNFILED_BOOKMARKS_FOLDER"}
_IS_PRIVATE_BY_VALUE = {"": None, "0": False, "false": False, "no": False}


class _Element(NamedTuple):
    name: str  # "A", "H3", "DL" or "/DL"
    attributes: dict[str, str]
    text: str
    is_closed: bool


class _OpenList(NamedTuple):
    tags: list[str]  # of this list's folder and its ancestors
    is_structural: bool  # false for a stray <dl> in a note


def parse_netscape(text: str) -> Document:
    """Parse a Netscape export. Folders become tags. Raise ValueError if it is truncated or nested too deeply."""
    entries: list[tuple[_Element, list[str]]] = []
    open_lists: list[_OpenList] = []
    previous: _Element | None = None
    has_outer_list = False
    for element in _iter_elements(text, _NETSCAPE_ELEMENT):
        tags = open_lists[-1].tags if open_lists else []
        if element.name == "A":
            entries.append((element, tags))
        elif element.name == "DL":
            heading = previous if previous and previous.name == "H3" else None
            has_outer_list |= previous is None
            own_tags = [heading.text] if heading and _is_user_heading(heading) else []
            open_lists.append(_OpenList(tags + own_tags, is_structural=previous is None or heading is not None))
            if len(open_lists) > MAX_LIST_DEPTH:
                raise ValueError(f"its folders are nested deeper than the limit of {MAX_LIST_DEPTH}")
        elif element.name == "/DL" and open_lists:
            open_lists.pop()
        previous = element
    if not _HTML_END.search(text[-100:]):
        if any(open_list.is_structural for open_list in open_lists):
            raise ValueError("it is cut off before its closing </DL>")
        # Safari and early Shaarli write no outer list. Only Safari marks the end, with </HTML>.
        if not has_outer_list and (not previous or not previous.is_closed or _HTML_START.search(text, 0, 1000)):
            raise ValueError("it is cut off")
    uses_commas = any("," in element.attributes.get("TAGS", "") for element, _ in entries)
    return _convert_entries(entries, "ADD_DATE", tag_separator="," if uses_commas else None)


def parse_pocket(text: str) -> Document:
    """Parse Pocket's HTML export. Raise ValueError if it is truncated."""
    if not _HTML_END.search(text[-100:]):
        raise ValueError("it is cut off before its closing </html>")
    entries: list[tuple[_Element, list[str]]] = [(element, []) for element in _iter_elements(text, _POCKET_ELEMENT)]
    return _convert_entries(entries, "TIME_ADDED", tag_separator=",")


def _iter_elements(text: str, pattern: re.Pattern[str]) -> Iterator[_Element]:
    """Yield an element for each match of `pattern`, parsed from the text up to the next match."""
    matches = list(pattern.finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    for match, end in zip(matches, ends, strict=False):
        name, rest = match[match.lastindex or 0].upper(), text[match.end() : end]
        if name.endswith("DL"):
            yield _Element(name, {}, "", is_closed=True)
            continue
        # A stray quote leaves the tag open. Its first `>` is then the most likely end.
        text_start = tag.end() if (tag := _REST_OF_TAG.match(rest)) else rest.find(">") + 1
        attributes = {key.upper(): "".join(value) for key, *value in _ATTRIBUTE.findall(rest, 0, text_start)}
        content = _TEXT_END.split(rest[text_start:], maxsplit=1)[0]
        is_closed = rest.startswith("</", text_start + len(content))
        yield _Element(name, attributes, decode_entities(content), is_closed)


def _is_user_heading(heading: _Element) -> bool:
    is_built_in = _BUILT_IN_ATTRIBUTES & heading.attributes.keys() or "com.apple." in heading.attributes.get("ID", "")
    return not is_built_in and is_user_category(heading.text)


def _convert_entries(
    entries: list[tuple[_Element, list[str]]], date_attribute: str, tag_separator: str | None
) -> Document:
    bookmarks = [
        Bookmark(
            url=_ENTITY_IN_URL.sub(lambda entity: decode_entities(entity[0]), attributes.get("HREF", "")),
            title=title,
            tags=decode_entities(attributes.get("TAGS", "")).split(tag_separator) + inherited_tags,
            is_private=_IS_PRIVATE_BY_VALUE.get(attributes.get("PRIVATE", "").strip().lower(), True),
        )
        for (_, attributes, title, _), inherited_tags in entries
    ]
    return build_document(bookmarks, [element.attributes.get(date_attribute, "") for element, _ in entries])
