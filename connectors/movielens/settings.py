"""The config keys of a `movielens` source."""

from typing import TYPE_CHECKING, Literal

from connectors.readers.settings import FormatSettings

if TYPE_CHECKING:
    from connectors.protocols import Connector


class MovieLensSource(FormatSettings):
    type: Literal["movielens"] = "movielens"
    path: str  # a zip, a directory, or a name to download
    url: str | None = None  # where to download it from, if not GroupLens

    @property
    def name(self) -> str:
        return f"movielens {self.normalize_path(self.path)}"

    def create_connector(self) -> "Connector":
        from connectors.movielens.connector import MovieLensConnector

        return MovieLensConnector(self)
