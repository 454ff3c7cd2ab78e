"""The config keys of a `spotify` source."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from connectors.settings import DEFAULT_USER, Name, SourceSettings

if TYPE_CHECKING:
    from connectors.protocols import Connector


class SpotifySource(SourceSettings):
    type: Literal["spotify"] = "spotify"
    paths: list[Name] = Field(min_length=1)  # zip files, directories or JSON files
    user: Name = DEFAULT_USER

    @property
    def name(self) -> str:
        return f"spotify {self.user}"

    def create_connector(self) -> "Connector":
        from connectors.spotify.connector import SpotifyConnector

        return SpotifyConnector(self)
