"""The connector of a `table` source. Each file is a partition, which is parsed only when it changes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from connectors.batch import Batch, PartitionState, RatingScale
from connectors.errors import SourceError
from connectors.protocols import Partition
from connectors.readers.file import InputFile, translate_read_errors
from connectors.readers.formats import open_table
from connectors.readers.table_reader import EmptyTableError
from connectors.readers.truncation import create_file_state
from connectors.scales import Histogram, choose_scale, handle_outliers, should_skip_outliers
from connectors.settings import Kind
from connectors.table.batches import check_shared_items, create_no_rows_error
from connectors.table.catalog import Catalog, apply_item_key, create_catalog_hints, read_catalog
from connectors.table.columns import Columns, get_configured_columns
from connectors.table.files import ITEMS_PARTITION, list_files, open_interactions
from connectors.table.interactions import ParsedTable, parse_table
from connectors.table.items import merge_items
from connectors.table.settings import TableSource
from connectors.table.state import FileSummary


@dataclass(frozen=True)
class TableConnector:
    source: TableSource

    def inspect_source(self) -> Kind:
        """Parse every file, so that `add` rejects whatever `run` would."""
        return "ratings" if next(self.read_partitions({})).scale else "counts"

    def list_partitions(self) -> list[Partition]:
        files = list_files(self.source)
        if not self.source.items:
            return [Partition(name, [path]) for name, path in files.items()]
        items_path = self.source.resolve_path(self.source.items)
        with translate_read_errors(items_path):
            items_path.stat()
        dependencies = [items_path] if self.source.item_key else []  # the items' titles or links become the ids
        partitions = [Partition(name, [path, *dependencies]) for name, path in files.items()]
        return [Partition(ITEMS_PARTITION, [items_path]), *partitions]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield from _PartitionLoader(self.source).load_batches(unchanged)


class _PartitionLoader:
    """One pass over the changed files of `source`."""

    def __init__(self, source: TableSource) -> None:
        self._source, self._files = source, list_files(source)
        self._last_parsed: dict[str, ParsedTable] = {}  # only one is kept: a reader may hold its whole file
        self._reported_topics: dict[str, str] = {}  # the partition that reports each topic's note

    def load_batches(self, unchanged: Mapping[str, PartitionState]) -> list[Batch]:
        """Return the batches of the changed partitions, and of all others too if the source's scale has changed."""
        names = [ITEMS_PARTITION] * bool(self._source.items) + list(self._files)
        summaries = {name: FileSummary.model_validate(unchanged[name]) for name in names if name in unchanged}
        batches: dict[str, Batch] = {}
        for name in names:
            if name not in unchanged:
                batches[name], summaries[name] = self._load_partition(name)
        scale, should_skip = self._choose_scale(summaries)
        for name, summary in summaries.items():
            is_stale = name in unchanged and (summary.applied_scale, summary.skips_outliers) != (scale, should_skip)
            if is_stale or (scale and name in batches and summary.has_outliers(scale)):
                batches[name], summaries[name] = self._load_partition(name, scale, should_skip)
        if not any(summary.row_count for summary in summaries.values()):
            skipped = sum((batch.skipped for batch in batches.values()), Counter[str]())
            raise create_no_rows_error(str(self._source.resolve_path(self._source.path)), skipped)
        for name, batch in batches.items():
            summaries[name].applied_scale, summaries[name].skips_outliers = scale, should_skip
            batch.partition, batch.scale = name, scale
            batch.state |= summaries[name].model_dump(mode="json")
        if self._source.items and len(batches) == len(names):
            items = batches[ITEMS_PARTITION]
            items.notes += check_shared_items(items.items, batches.values(), self._source.items, self._source.path)
        return [batches[name] for name in names if name in batches]

    def _load_partition(
        self, name: str, scale: RatingScale | None = None, should_skip: bool = False
    ) -> tuple[Batch, FileSummary]:
        if name not in self._files:
            catalog = apply_item_key(self._catalog, self._source, self._columns)
            batch = Batch(items=catalog.items, item_attributes=catalog.attributes, notes=catalog.notes.copy())
            batch.state = catalog.state.copy()
            return batch, FileSummary()
        try:
            table = self._parse_file(name)
        except EmptyTableError:
            if not name:
                raise
            head = InputFile(self._files[name]).head  # one of many files may be a day with no events, or truncated
            return Batch(state=create_file_state(len(head), b"\n" in head[-2:])), FileSummary()
        summary = FileSummary.from_table(table)
        if summary.kind == "counts":
            summary.parser_hash = self._hash_parser_inputs(table.columns, self._files[name])
        if scale:
            handle_outliers(table.rows, scale, should_skip)
        batch = table.create_batch()
        summary.row_count = len(batch.interactions) + len(batch.plays)
        notes = table.rows.notes.items()
        batch.notes = [note for topic, note in notes if self._reported_topics.setdefault(topic, name) == name]
        return batch, summary

    def _parse_file(self, name: str) -> ParsedTable:
        if name not in self._last_parsed:
            self._last_parsed.clear()
            path = self._files[name]
            reader, columns = open_interactions(self._source, path)
            items = self._catalog.items if self._source.items and self._source.item_key else merge_items()
            self._last_parsed[name] = parse_table(self._source, reader, columns, items, _get_default_owner(path))
        return self._last_parsed[name]

    def _hash_parser_inputs(self, columns: Columns, path: Path) -> str:
        """Hash what decides the rows of the file at `path` besides its contents."""
        excluded_keys = {"path", "items", "kind", *get_configured_columns(self._source)}  # `columns` has their effect
        settings = self._source.model_dump(exclude=excluded_keys, exclude_none=True)
        owner = None if columns.user or self._source.owner else _get_default_owner(path)
        return xxh3_128_hexdigest(repr((settings, columns, owner)).encode())

    @cached_property
    def _columns(self) -> Columns:
        """The columns of the first file that has rows."""
        for path in self._files.values():
            with suppress(EmptyTableError):
                return open_interactions(self._source, path)[1]
        raise create_no_rows_error(str(self._source.resolve_path(self._source.path)), Counter())

    @cached_property
    def _catalog(self) -> Catalog:
        file = InputFile(self._source.resolve_path(self._source.items or ""))
        return read_catalog(self._source, open_table(file, create_catalog_hints(self._columns.item)), self._columns)

    def _choose_scale(self, summaries: dict[str, FileSummary]) -> tuple[RatingScale | None, bool]:
        """Return the scale of a ratings source, and whether to skip its outliers."""
        name_by_kind = {summary.kind: name for name, summary in summaries.items() if summary.kind}
        if len(name_by_kind) > 1:
            raise SourceError(
                f"{name_by_kind['ratings']} holds ratings and {name_by_kind['counts']} holds counts, which cannot "
                "share a source. Narrow the path to files with the same columns."
            )
        if "ratings" not in name_by_kind:
            return None, False
        histogram = sum((Histogram(dict(summary.histogram)) for summary in summaries.values()), Histogram())
        bounds = next((summary.known_scale for summary in summaries.values() if summary.known_scale), None)
        scale = choose_scale(histogram, bounds, str(self._source.resolve_path(self._source.path)))
        return scale, should_skip_outliers(histogram, bounds)


def _get_default_owner(path: Path) -> str:
    return Path(path.name.removesuffix(".gz").removesuffix(".zip")).stem
