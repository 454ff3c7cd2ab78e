"""The config keys of the `letterboxd` source."""

from typing import TYPE_CHECKING, Literal

from connectors.films.settings import FilmExportSettings

if TYPE_CHECKING:
    from connectors.protocols import Connector


class LetterboxdSource(FilmExportSettings):
    type: Literal["letterboxd"] = "letterboxd"

    @property
    def name(self) -> str:
        return f"letterboxd {self.normalize_path(self.path)}"

    def create_connector(self) -> "Connector":
        from connectors.letterboxd.connector import LetterboxdConnector

        return LetterboxdConnector(self)
