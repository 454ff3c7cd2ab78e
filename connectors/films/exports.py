"""Reading steps that the IMDb and Letterboxd exports share."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import FILM_RATINGS
from connectors.errors import SourceError
from connectors.films.settings import FilmExportSettings
from connectors.ids import normalize_id
from connectors.readers.cells import parse_texts
from connectors.readers.file import InputFile
from connectors.readers.formats import open_table
from connectors.readers.table_reader import ReadHints, TableReader
from connectors.table.batches import create_no_rows_error


def open_export(file: InputFile, service: str, required_columns: list[str]) -> TableReader:
    """Open `file`, or raise SourceError if it lacks one of `required_columns`, which `service` always exports."""
    reader = open_table(file, ReadHints(required_columns))
    if missing_columns := [name for name in required_columns if not reader.find_column(name)]:
        raise SourceError(
            f"{file} is not an export of ratings from {service}: it has no column {', '.join(missing_columns)}. "
            "Add a file of another shape as a `table` source."
        )
    return reader


def parse_years(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the first four digits of each value, or null. An unreleased film has no year, and a series a range."""
    digits = pc.replace_substring_regex(parse_texts(column), r"\D", "")
    return pc.struct_field(pc.extract_regex(digits, r"^(?P<year>\d{4})"), "year").cast(pa.int32())


def create_film_ratings(films: list[dict[str, object]], source: FilmExportSettings, skipped: Counter[str]) -> pa.Table:
    """Return `films` as the source's user's rows of FILM_RATINGS. A missing key is null, or true for is_film.

    Raises:
        SourceError: `films` is empty. The message gives the reasons in `skipped`.
    """
    if not films:
        raise create_no_rows_error(source.path, skipped)
    defaults = {"user_id": normalize_id(source.user), "is_film": True}
    return pa.Table.from_pylist([defaults | film for film in films], FILM_RATINGS)
