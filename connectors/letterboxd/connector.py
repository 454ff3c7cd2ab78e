"""Reads the films that a Letterboxd member has watched, from the export's zip, its directory or one CSV file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa

from connectors.batch import Batch, PartitionState
from connectors.errors import SourceError
from connectors.films.archives import find_member_files
from connectors.films.exports import create_film_ratings, open_export, parse_years
from connectors.letterboxd.settings import LetterboxdSource
from connectors.protocols import Partition
from connectors.readers.archive import is_file_collection
from connectors.readers.cells import parse_texts
from connectors.readers.file import InputFile
from connectors.readers.numbers import create_number_field
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field, TableReader
from connectors.readers.times import create_time_field
from connectors.scales import apply_scale
from connectors.settings import Kind

SCALE = (0, 5)
# A film's current rating is in ratings.csv. The watchlist is not read: its films are neither seen nor disliked.
FILE_NAMES = ["watched.csv", "diary.csv", "ratings.csv"]


class FilmKey(NamedTuple):
    title: str
    year: int | None
    ordinal: int  # separates films that share a title and a year


class Entry(NamedTuple):
    film: FilmKey
    value: float | None
    occurred_at: datetime | None
    is_diary: bool


@dataclass(frozen=True)
class LetterboxdConnector:
    source: LetterboxdSource

    def inspect_source(self) -> Kind:
        self._read_export()
        return "ratings"

    def list_partitions(self) -> list[Partition]:
        return [Partition("", sorted({file.path for file in self._list_files()}))]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield self._read_export()

    def _list_files(self) -> list[InputFile]:
        """Return the files to read, in increasing precedence of their ratings."""
        path = self.source.resolve_path(self.source.path)
        if is_file_collection(path):
            if not (files := find_member_files(path, FILE_NAMES, FILE_NAMES)):
                raise SourceError(f"{path} is not a Letterboxd export: it has none of {', '.join(FILE_NAMES)}.")
            return [files[name] for name in FILE_NAMES if name in files]
        if "watchlist" in path.name.lower():  # its columns are those of watched.csv
            raise SourceError(f"{path} lists films that you have not seen. Give the export's zip or its ratings.csv.")
        return [InputFile(path)]

    def _read_export(self) -> Batch:
        source, batch, entries = self.source, Batch(), []
        readers = [open_export(file, "Letterboxd", ["Name", "Year", "Letterboxd URI"]) for file in self._list_files()]
        for reader in [reader for reader in readers if reader.has_rows] or [readers[-1].require_rows()]:
            rows = self._read_rows(reader)
            batch.scale = apply_scale(rows, source.scale or SCALE, source.unrated)
            entries += _list_entries(rows.get_kept(), is_diary=bool(reader.find_column("Watched Date")))
            batch.state = reader.get_state()
            batch.skipped += rows.skipped
            batch.notes += rows.notes.values()
        batch.film_ratings = create_film_ratings(_merge_entries(entries), source, batch.skipped)
        return batch

    def _read_rows(self, reader: TableReader) -> Rows:
        columns = reader.read_columns(
            title=Field(reader.find_column("Name"), parse_texts),
            year=Field(reader.find_column("Year"), parse_years),
            uri=Field(reader.find_column("Letterboxd URI"), parse_texts),
            value=create_number_field(reader, reader.find_column("Rating"), self.source.decimal),
            occurred_at=create_time_field(reader.find_column("Watched Date", "Date"), self.source.date_order),
        )
        if "value" not in columns.column_names:
            columns = columns.append_column("value", pa.nulls(len(columns), pa.float64()))
        rows = Rows(reader, columns)
        rows.skip_where(columns["title"].is_null(), "blank title")
        return rows


def _list_entries(rows: pa.Table, *, is_diary: bool) -> list[Entry]:
    """Return the entries of one file, oldest first."""
    entries = []
    ordinals_by_name: dict[tuple[str, int | None], dict[str | None, int]] = defaultdict(dict)
    for row in rows.to_pylist():
        name = row["title"], row["year"]
        ordinals = ordinals_by_name[name]
        # In the diary, a URI identifies the entry and not the film.
        film = FilmKey(*name, ordinals.setdefault(None if is_diary else row["uri"], len(ordinals)))
        entries.append(Entry(film, row["value"], row.get("occurred_at"), is_diary))
    return sorted(entries, key=lambda entry: entry.occurred_at or datetime.min)


def _merge_entries(entries: list[Entry]) -> list[dict[str, object]]:
    """Return one row per film, with the last rating in `entries`, and the diary's last date if it has one."""
    values = {entry.film: entry.value for entry in entries if entry.value is not None}
    diary_last = sorted(entries, key=lambda entry: entry.is_diary)
    times = {entry.film: entry.occurred_at for entry in diary_last if entry.occurred_at}
    return [
        {"title": film.title, "year": film.year, "value": values.get(film), "occurred_at": times.get(film)}
        for film in dict.fromkeys(entry.film for entry in entries)
    ]
