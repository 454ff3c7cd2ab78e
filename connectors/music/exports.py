"""Reads the plays in a personal export: JSON files, given directly or inside a zip or a directory."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter, ValidationError

from connectors.batch import ITEMS, MAX_FIELD_LENGTH, PLAYS, Batch, PartitionState
from connectors.errors import SourceError
from connectors.keys import normalize_artist
from connectors.music.skip_reasons import NAME_TOO_LONG, NO_ARTIST
from connectors.protocols import Partition
from connectors.readers.archive import is_file_collection, list_collection_files
from connectors.readers.file import InputFile
from connectors.readers.json_text import is_json_lines, iter_json_lines, read_json
from connectors.settings import Kind

EXPORTED_PLAYS = pa.schema([PLAYS.field("user_id"), ("artist", pa.string()), *list(PLAYS)[2:]])

Record = TypeVar("Record")


class PlayExportConnector(ABC):
    """A snapshot source of one partition, because one play may be in several of its files."""

    description: ClassVar[str]  # of a file that holds plays, for error messages
    file_name_pattern: ClassVar[re.Pattern[str]]  # selects the files to read in a zip or a directory

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = list(dict.fromkeys(paths))

    @abstractmethod
    def read_export(self, files: Sequence[InputFile], skipped: Counter[str]) -> Iterator[pa.Table]:
        """Yield the EXPORTED_PLAYS of each of `files`, which came from one path. Count other rows in `skipped`."""

    def inspect_source(self) -> Kind:
        _ = self._batch
        return "counts"

    def list_partitions(self) -> list[Partition]:
        return [
            Partition("", list(dict.fromkeys(file.path for path in self._paths for file in self._list_files(path))))
        ]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        yield self._batch

    def read_records(self, file: InputFile, schema: TypeAdapter[list[Record]]) -> list[Record]:
        """Return the records of a JSON array or a JSON Lines file. Raise SourceError if one violates `schema`."""
        has_lines = is_json_lines(file)
        records_by_line = dict(iter_json_lines(file)) if has_lines else {}
        try:
            return schema.validate_python(list(records_by_line.values()) if has_lines else read_json(file))
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
        if not problem["loc"]:
            raise SourceError(f"{file} is not {self.description}: its JSON is not a list.")
        index, *keys = problem["loc"]
        location = f"line {list(records_by_line)[int(index)]}" if has_lines else f"entry {int(index) + 1}"
        raise SourceError(
            f"{file}, {location}: {'.'.join(map(str, keys))}: {problem['msg']}. Is it {self.description}?"
        )

    @cached_property
    def _batch(self) -> Batch:
        skipped = Counter[str]()
        tables = [table for path in self._paths for table in self.read_export(self._list_files(path), skipped)]
        batch = _build_batch(_merge_files(tables, skipped), skipped)
        if not len(batch.plays):
            reasons = "".join(f" Skipped {count:,}: {reason}." for reason, count in batch.skipped.items())
            raise SourceError(f"There are no plays in {', '.join(map(str, self._paths))}.{reasons}")
        return batch

    def _list_files(self, path: Path) -> list[InputFile]:
        if not is_file_collection(path):
            return [InputFile(path)]
        candidates = list_collection_files(path)
        if files := [file for file in candidates if self.file_name_pattern.search(Path(str(file)).as_posix())]:
            return files
        raise SourceError(f"{path} does not contain {self.description}.")


def _merge_files(tables: Sequence[pa.Table], skipped: Counter[str]) -> pa.Table:
    """Concatenate `tables` without the plays that an earlier table has, as where two exports overlap.

    Plays are matched on a user's nth play of a track in a minute, because some exports omit seconds.
    """
    stored_counts: dict[tuple, int] = {}
    merged = [EXPORTED_PLAYS.empty_table()]
    for table in tables:
        minutes = pc.floor_temporal(table["played_at"], unit="minute").cast(pa.int64())
        counts: dict[tuple, int] = {}
        is_new = []
        for key in zip(*(column.to_pylist() for column in (table["user_id"], table["track"], minutes)), strict=True):
            counts[key] = count = counts.get(key, 0) + 1
            is_new.append(count > stored_counts.get(key, 0))
            if is_new[-1]:
                stored_counts[key] = count
        merged.append(table.filter(pa.array(is_new, pa.bool_())))
        skipped["a play that another file has"] += len(table) - len(merged[-1])
    return pa.concat_tables(merged)


def _build_batch(plays: pa.Table, skipped: Counter[str]) -> Batch:
    lengths = pc.max_element_wise(*(pc.utf8_length(plays[name]) for name in ("user_id", "artist", "track")))
    within_limit = plays.filter(pc.less_equal(lengths, MAX_FIELD_LENGTH))
    skipped[NAME_TOO_LONG] += len(plays) - len(within_limit)
    artists = within_limit["artist"].combine_chunks().dictionary_encode()
    titles = artists.dictionary.to_pylist()
    item_ids = [normalize_artist(title) or None for title in titles]
    keyed = within_limit.set_column(1, "item_id", pa.array(item_ids, pa.string()).take(artists.indices))
    skipped[NO_ARTIST] += keyed["item_id"].null_count
    first_titles = dict(zip(reversed(item_ids), reversed(titles), strict=True))
    items = [{"item_id": item_id, "title": title.strip()} for item_id, title in first_titles.items() if item_id]
    return Batch(
        plays=keyed.filter(keyed["item_id"].is_valid()), items=pa.Table.from_pylist(items, ITEMS), skipped=+skipped
    )
