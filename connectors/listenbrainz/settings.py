"""The config keys of a `listenbrainz` source."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from connectors.music.settings import CommunitySettings
from connectors.settings import Name, WebAddress

if TYPE_CHECKING:
    from connectors.protocols import Connector


class ListenBrainzSource(CommunitySettings):
    type: Literal["listenbrainz"] = "listenbrainz"
    paths: list[Name] = Field(default_factory=list)  # exports: zip files, directories or JSON files
    user: Name | None = None  # the owner of `paths`, instead of the name in the export
    users: list[Name] = Field(default_factory=list)  # the seeds of a crawl
    depth: int = Field(2, ge=0)  # the maximum depth of the crawl from `users`
    similar_users_per_listener: int = Field(25, ge=1, le=1_000)
    api_url: WebAddress = "https://api.listenbrainz.org"
    contact: str | None = Field(None, pattern=r"^[!-'*-~]+$")  # a URL or an email address, for the User-Agent

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if bool(self.paths) == bool(self.users):
            raise ValueError("give either users (to crawl) or paths (of exports)")
        if self.user and not self.paths:
            raise ValueError("user names the owner of an export; a crawl takes users")
        return self

    @property
    def name(self) -> str:
        return f"listenbrainz export {self.user or ''}".rstrip() if self.paths else "listenbrainz"

    def create_connector(self) -> "Connector":
        if self.paths:
            from connectors.listenbrainz.export import ListenBrainzExportConnector

            return ListenBrainzExportConnector(self)
        from connectors.listenbrainz.connector import ListenBrainzConnector

        return ListenBrainzConnector(self)
