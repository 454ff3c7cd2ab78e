"""Reads IMDb's export of ratings or of a list, in the current layout or the one used until 2017."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import Batch, PartitionState
from connectors.errors import SourceError
from connectors.films.exports import create_film_ratings, open_export, parse_years
from connectors.imdb.settings import ImdbSource
from connectors.protocols import Partition
from connectors.readers.cells import parse_texts
from connectors.readers.file import InputFile
from connectors.readers.numbers import create_number_field
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field
from connectors.readers.times import create_time_field
from connectors.scales import apply_scale
from connectors.settings import Kind

SCALE = (0, 10)
# Title types are in the account's language: TV Episode, tvSeries, Fernsehserie, Épisode de série TV.
NON_FILM_TYPE_PATTERN = r"(?i)pis.\pM?d|se\pM?rie|game|podcast"


@dataclass(frozen=True)
class ImdbConnector:
    source: ImdbSource

    def inspect_source(self) -> Kind:
        self._read_export()
        return "ratings"

    def list_partitions(self) -> list[Partition]:
        return [Partition("", [self.source.resolve_path(self.source.path)])]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield self._read_export()

    def _read_export(self) -> Batch:
        source = self.source
        reader = open_export(InputFile(source.resolve_path(source.path)), "IMDb", ["Const", "Title"]).require_rows()
        if not (rating_column := reader.find_column("Your Rating", "You rated")):
            raise SourceError(f"{reader.name} has no column Your Rating. Export Your Ratings from IMDb.")
        columns = reader.read_columns(
            imdb_id=Field(reader.find_column("Const"), parse_texts),
            title=Field(reader.find_column("Title"), parse_texts),
            original_title=Field(reader.find_column("Original Title"), parse_texts),
            year=Field(reader.find_column("Year"), parse_years),
            is_film=Field(reader.find_column("Title Type"), _parse_is_film),
            value=create_number_field(reader, rating_column, source.decimal),
            occurred_at=create_time_field(reader.find_column("Date Rated", "Created"), source.date_order),
        )
        rows = Rows(reader, columns)
        rows.skip_where(pc.coalesce(columns["imdb_id"], columns["title"]).is_null(), "blank title")
        if reader.find_column("Position"):  # a list, such as the watchlist: an unrated film may be unseen
            rows.skip_where(columns["value"].is_null(), "listed but not rated")
        scale = apply_scale(rows, source.scale or SCALE, source.unrated)
        return Batch(
            film_ratings=create_film_ratings(rows.get_kept().to_pylist(), source, rows.skipped),
            scale=scale,
            state=reader.get_state(),
            skipped=rows.skipped,
            notes=list(rows.notes.values()),
        )


def _parse_is_film(title_types: pa.ChunkedArray) -> pa.ChunkedArray:
    normalized = pc.utf8_normalize(parse_texts(title_types), "NFKD")  # full-width letters become ASCII
    return pc.invert(pc.match_substring_regex(normalized, NON_FILM_TYPE_PATTERN)).fill_null(True)
