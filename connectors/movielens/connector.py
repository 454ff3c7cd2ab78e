"""Reads GroupLens's film ratings, in each of the three layouts that they have shipped."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from connectors.batch import INTERACTIONS, Batch, PartitionState
from connectors.movielens.archive import MovieLensArchive
from connectors.movielens.download import download_archive, is_downloadable
from connectors.movielens.items import read_items
from connectors.movielens.settings import MovieLensSource
from connectors.protocols import Partition
from connectors.readers.cells import parse_ids
from connectors.readers.numbers import create_number_field
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field
from connectors.readers.times import create_time_field
from connectors.scales import apply_scale
from connectors.settings import Kind
from connectors.table.batches import create_no_rows_error


@dataclass(frozen=True)
class MovieLensConnector:
    source: MovieLensSource

    def inspect_source(self) -> Kind:
        if not is_downloadable(self.source):
            self._open_archive().open_ratings()
        return "ratings"

    def list_partitions(self) -> list[Partition]:
        return [Partition("", self._open_archive().paths)]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield self._read_archive()

    def _open_archive(self) -> MovieLensArchive:
        source = self.source
        return MovieLensArchive(
            download_archive(source) if is_downloadable(source) else source.resolve_path(source.path)
        )

    def _read_archive(self) -> Batch:
        source, archive = self.source, self._open_archive()
        reader = archive.open_ratings()
        columns = reader.read_columns(
            user_id=Field(reader.find_column("userId"), parse_ids),
            item_id=Field(reader.find_column("movieId"), parse_ids),
            value=create_number_field(reader, reader.find_column("rating"), source.decimal),
            occurred_at=create_time_field(reader.find_column("timestamp"), source.date_order),
        )
        rows = Rows(reader, columns)
        rows.skip_blank_ids()
        scale = apply_scale(rows, source.scale, source.unrated)
        if not len(ratings := rows.get_kept()):
            raise create_no_rows_error(reader.name, rows.skipped)
        return replace(
            read_items(archive, source),
            interactions=ratings.select(INTERACTIONS.names),
            scale=scale,
            state=reader.get_state(),
            skipped=rows.skipped,
            notes=list(rows.notes.values()),
        )
