"""The config keys of a `lastfm` source."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from connectors.music.settings import CommunitySettings
from connectors.settings import Name, WebAddress

if TYPE_CHECKING:
    from connectors.protocols import Connector


class LastfmSource(CommunitySettings):
    type: Literal["lastfm"] = "lastfm"
    users: list[Name] = Field(min_length=1)
    friends: int = Field(2, ge=0)  # the maximum depth of the crawl from `users`
    api_url: WebAddress = "https://ws.audioscrobbler.com/2.0/"
    friends_per_listener: int = Field(200, ge=1, le=1_000)

    @property
    def name(self) -> str:
        return "lastfm"

    def create_connector(self) -> "Connector":
        from connectors.lastfm.connector import LastfmConnector

        return LastfmConnector(self)
