"""The config keys of a `bookmarks` source."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from connectors.redact import describe_address, redact_address
from connectors.settings import CrawlSettings, DateOrder, Name, WebAddress

if TYPE_CHECKING:
    from connectors.protocols import Connector

FeedPath = Annotated[str, StringConstraints(pattern=r"^/")]


class BookmarksSource(CrawlSettings):
    type: Literal["bookmarks"] = "bookmarks"
    path: str | None = None  # an export
    url: WebAddress | None = None  # one feed
    service: Name | None = None  # a service to crawl
    tags: list[Name] = Field(default_factory=list)  # the seeds of its crawl
    user: Name | None = None  # the owner of the export or feed; in a crawl, another seed
    include_private: bool = False  # keep the bookmarks that are marked private, for their owner only
    shared: bool = False  # unmarked bookmarks are public
    date_order: DateOrder | None = None  # for an export that a spreadsheet has saved
    obey_robots: bool = True
    base_url: WebAddress | None = None
    tag_feed: FeedPath | None = None  # with {tag}; any of the three may have {page}
    url_feed: FeedPath | None = None  # with {url} or {md5}
    user_feed: FeedPath | None = None  # with {user}
    max_feeds: int = Field(5_000, ge=1, le=100_000)  # of users, and as many of URLs
    pages_per_feed: int = Field(20, ge=1, le=10_000)

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if [bool(self.path), bool(self.url), bool(self.service)].count(True) != 1:
            raise ValueError("give exactly one of path (an export), url (a feed) and service")
        if not self.service and any((self.tags, self.base_url, self.tag_feed, self.url_feed, self.user_feed)):
            raise ValueError("tags, base_url and feed templates need a service")
        if self.service and self.shared:
            raise ValueError("shared applies to an export or a single feed, not to a service")
        if self.service == "pinboard-api" and self.tags:
            raise ValueError("pinboard-api reads your whole account; to crawl tags, use the service pinboard")
        if self.service not in (None, "pinboard-api") and not (self.tags or self.user):
            raise ValueError("a crawl needs a tag or a user to start from")
        for template, placeholders in (
            (self.tag_feed, ["{tag}"]),
            (self.url_feed, ["{url}", "{md5}"]),
            (self.user_feed, ["{user}"]),
        ):
            if template and not any(placeholder in template for placeholder in placeholders):
                raise ValueError(f"the template {redact_address(template)} lacks {' or '.join(placeholders)}")
        return self

    @property
    def name(self) -> str:
        if self.path:
            return f"bookmarks {self.normalize_path(self.path)}"
        location = self.url or f"{self.service} {self.base_url or ''}".rstrip("/ ")
        return describe_address(f"bookmarks {location}")

    def create_connector(self) -> "Connector":
        if self.path:
            from connectors.bookmarks.export import BookmarkExportConnector

            return BookmarkExportConnector(self)
        from connectors.bookmarks.connector import BookmarkCrawlConnector

        return BookmarkCrawlConnector(self)
