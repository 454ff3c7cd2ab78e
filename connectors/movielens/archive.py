"""The files of one MovieLens set, in a zip or a directory."""

from pathlib import Path

from connectors.errors import SourceError
from connectors.films.archives import find_member_files
from connectors.readers.archive import is_file_collection
from connectors.readers.delimited import DelimitedReader
from connectors.readers.dialect import Dialect, detect_dialect
from connectors.readers.table_reader import TableReader

RATING_COLUMNS = ["userId", "movieId", "rating", "timestamp"]
FILM_COLUMNS = ["movieId", "title", "genres"]
# The flags that end each line of ml-100k's u.item.
GENRES = [
    *["unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"],
    *["Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"],
]
# By file name: the columns that its header must have, or the dialect of a file with no header.
FILE_FORMATS: dict[str, list[str] | Dialect] = {
    "ratings.csv": RATING_COLUMNS,
    "movies.csv": FILM_COLUMNS,
    "tags.csv": ["movieId", "tag"],
    "links.csv": ["movieId", "imdbId"],
    "ratings.dat": Dialect("::", RATING_COLUMNS),
    "movies.dat": Dialect("::", FILM_COLUMNS),
    "tags.dat": Dialect("::", ["userId", "movieId", "tag", "timestamp"]),
    "u.data": Dialect("\t", RATING_COLUMNS),
    "u.item": Dialect("|", ["movieId", "title", "release date", "video release date", "IMDb URL", *GENRES]),
}
RATINGS_FILE_NAMES = ["ratings.csv", "ratings.dat", "u.data"]


class MovieLensArchive:
    def __init__(self, path: Path) -> None:
        """Find the set in `path`: a zip, a directory, or the ratings file in a directory."""
        if path.name in RATINGS_FILE_NAMES and path.is_file():
            path = path.parent
        if not is_file_collection(path):
            raise SourceError(f"{path} is neither a zip nor a directory. Add a single file as a `table` source.")
        self._files = find_member_files(path, FILE_FORMATS, RATINGS_FILE_NAMES)
        if not self._files:
            raise SourceError(f"{path} is not a MovieLens set: it has none of {', '.join(RATINGS_FILE_NAMES)}.")
        self.paths = sorted({file.path for file in self._files.values()})

    def open_ratings(self) -> TableReader:
        return self._open_file(next(name for name in RATINGS_FILE_NAMES if name in self._files)).require_rows()

    def open_optional_file(self, *names: str) -> TableReader | None:
        """Open the first of the files `names` that the set has."""
        return next((self._open_file(name) for name in names if name in self._files), None)

    def _open_file(self, name: str) -> TableReader:
        file, file_format = self._files[name], FILE_FORMATS[name]
        if isinstance(file_format, Dialect):
            return DelimitedReader(file, file_format)
        reader = DelimitedReader(file, detect_dialect(file, file_format))
        if missing_columns := [column for column in file_format if not reader.find_column(column)]:
            raise SourceError(
                f"{file} lacks MovieLens's columns {', '.join(missing_columns)}. "
                "Add a file of another shape as an `imdb`, `letterboxd` or `table` source."
            )
        return reader
