"""The JSON and XML of Pinboard and Delicious: API responses, exports and JSON feeds."""

import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

from connectors.bookmarks.dates import build_document
from connectors.bookmarks.rows import Bookmark, Document

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, left where a service truncated a title

Post = Mapping[str, object]


def parse_json_posts(content: object) -> Document:
    """Convert parsed JSON. Raise ValueError if `content` is not a list of bookmarks."""
    posts = content.get("posts") if isinstance(content, dict) else content
    if not isinstance(posts, list) or not all(isinstance(post, dict) for post in posts):
        raise ValueError("its JSON is not a list of bookmarks. From a browser, export them as HTML")
    posts = [{name.strip().lower(): value for name, value in post.items()} for post in posts]
    owners = {_get_text(post, "owner") for post in posts}
    document = _convert_posts(posts, owner=owners.pop() if len(owners) == 1 else "")
    if posts and not any(bookmark.url for bookmark in document.bookmarks):
        raise ValueError('no entry has a link, as "href", "url" or "u"')
    return document


def parse_xml_posts(text: str) -> Document:
    root = ElementTree.fromstring(text)
    return _convert_posts([post.attrib for post in root.iter("post")], owner=root.get("user", ""))


def _convert_posts(posts: Sequence[Post], owner: str) -> Document:
    bookmarks = [
        Bookmark(
            url=_get_text(post, "href", "url", "u"),
            # `description` is the title in the API, and a note where there is a `title`.
            title=_get_text(post, "title", "description", "d"),
            tags=_get_tags(post),
            is_private=get_privacy_flag(post),
            user=_get_text(post, "a"),
        )
        for post in posts
    ]
    return build_document(bookmarks, [_get_text(post, "time", "created", "dt") for post in posts], owner)


def _get_value(post: Post, *names: str) -> object:
    return next((post[name] for name in names if post.get(name) is not None), "")


def _get_text(post: Post, *names: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", str(_get_value(post, *names))).strip()


def _get_tags(post: Post) -> list[str]:
    value = _get_value(post, "tags", "tag", "t")
    tags = value if isinstance(value, list) else str(value).split()
    return [_LONE_SURROGATE.sub("\ufffd", str(tag)) for tag in tags if tag is not None]


def get_privacy_flag(post: Post) -> bool | None:
    shared, private = _get_text(post, "shared").lower(), _get_text(post, "private").lower()
    if not (shared or private):
        return None
    return shared not in ("", "yes", "true", "1") or private not in ("", "no", "false", "0")
