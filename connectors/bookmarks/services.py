"""The feed addresses of each bookmark service."""

import hashlib
from dataclasses import dataclass, replace
from urllib.parse import quote, urlsplit

from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError


@dataclass(frozen=True)
class Service:
    """Each template is appended to `base_url`, so that no feed can be on another host."""

    base_url: str
    templates: dict[str, str]  # by entity type: "tag", "url", "user", or "feed" for a single feed
    page_size: int = 1  # a page with fewer rows is the last

    def format_feed_url(self, entity_type: str, name: str, page: int) -> str:
        path = self.templates[entity_type].replace("{page}", str(page))
        path = path.replace("{md5}", hashlib.md5(name.encode(), usedforsecurity=False).hexdigest())
        return self.base_url + path.replace(f"{{{entity_type}}}", quote(name, safe=""))


PRESETS = {
    "delicious": Service(
        "http://feeds.delicious.com/v2/json",
        {"tag": "/tag/{tag}?count=100", "url": "/url/{md5}?count=100", "user": "/{user}?count=100"},
    ),
    "pinboard": Service(
        "https://feeds.pinboard.in/json", {"tag": "/t:{tag}/?count=400", "user": "/u:{user}/?count=400"}
    ),
    "linkhut": Service(
        "https://ln.ht/_/feed",
        {"tag": "/{tag}?p={page}", "url": "/-{url}?p={page}", "user": "/~{user}?p={page}"},
        page_size=20,
    ),
    "pinboard-api": Service("https://api.pinboard.in/v1", {}),
}


def resolve_service(source: BookmarksSource) -> Service:
    """Return the preset of `source` with its overrides. Raise SourceError if a required address is missing."""
    if source.url:
        return Service(source.url, {"feed": ""})
    overrides = {"tag": source.tag_feed, "url": source.url_feed, "user": source.user_feed}
    templates = {entity_type: template for entity_type, template in overrides.items() if template}
    base_url = (source.base_url or "").rstrip("/")
    if preset := PRESETS.get(source.service or ""):
        if base_url and not urlsplit(base_url).path:  # another host that runs the same software
            base_url += urlsplit(preset.base_url).path
        return replace(preset, base_url=base_url or preset.base_url, templates=preset.templates | templates)
    if not (base_url and source.user_feed and (source.tag_feed or not source.tags)):
        raise SourceError(
            f"There is no preset for the service {source.service!r}. Choose from {', '.join(PRESETS)}, "
            "or set base_url, tag_feed and user_feed in the config."
        )
    return Service(base_url, templates)
