"""The config keys that the `imdb` and `letterboxd` sources share."""

from connectors.readers.settings import FormatSettings
from connectors.settings import DEFAULT_USER, Name


class FilmExportSettings(FormatSettings):
    path: str
    user: Name = DEFAULT_USER
