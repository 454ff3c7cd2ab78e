"""The config keys of the `imdb` source."""

from typing import TYPE_CHECKING, Literal

from connectors.films.settings import FilmExportSettings

if TYPE_CHECKING:
    from connectors.protocols import Connector


class ImdbSource(FilmExportSettings):
    type: Literal["imdb"] = "imdb"

    @property
    def name(self) -> str:
        return f"imdb {self.normalize_path(self.path)}"

    def create_connector(self) -> "Connector":
        from connectors.imdb.connector import ImdbConnector

        return ImdbConnector(self)
