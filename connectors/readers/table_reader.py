"""The interface that all file formats share: named columns, and errors with a location."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import pyarrow as pa

from connectors.batch import PartitionState
from connectors.errors import SourceError
from connectors.readers.cells import InvalidValueError

MAX_COLUMN_COUNT = 20_000

# The columns to load, each with the types that a parser may return in place of text.
ColumnTypes = Mapping[str, Sequence[pa.DataType]]


class EmptyTableError(SourceError):
    """The file has no rows."""


class Field(NamedTuple):
    """A column to read, and the function that parses it."""

    column: str | None  # None if the table does not have it
    parse: Callable[[pa.ChunkedArray], pa.ChunkedArray]
    native_types: Sequence[pa.DataType] = ()  # types that `parse` accepts in place of text, which is faster


class ReadHints(NamedTuple):
    """What the caller expects of a table, so that a reader can find its header and its rows."""

    usual_names: Collection[str] = ()  # a row with two of these is the header
    item_names: Collection[str] = ()  # in nested JSON, the objects with one of these keys are the rows
    expects_header: bool = True  # if false, the first row is data unless it has two usual names
    needs_all_columns: bool = False  # whether to scan every JSON line for keys that are not usual names
    sheets: Sequence[str] = ()  # the worksheets to read; by default, the one with the most usual names


def normalize_column_name(name: str) -> str:
    """Return the key under which `User ID`, `userId` and RecBole's `user_id:token` are equal."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name).casefold()


def check_column_count(name: object, column_count: int) -> None:
    if column_count > MAX_COLUMN_COUNT:
        raise SourceError(f"{name} has more than the limit of {MAX_COLUMN_COUNT:,} columns.")


class TableReader(ABC):
    """A table whose columns are loaded on request. Methods raise SourceError."""

    name: str  # the file or query, for messages
    column_names: list[str]
    has_rows: bool
    has_localized_numbers = False  # whether a spreadsheet may have written 1234 as 1.234
    notes: Sequence[str] = ()  # parts of the input that are not read
    # Nested JSON only: columns of the objects that enclose the rows, and of those the ones that enclose all rows.
    inherited_columns: Collection[str] = ()
    document_columns: Collection[str] = ()

    def require_rows(self) -> Self:
        """Reject an empty table, which must not replace the rows that the file had before."""
        if not self.has_rows:
            raise EmptyTableError(f"{self.name} has no rows.")
        return self

    def find_column(self, *names: str, excluded: Collection[str | None] = ()) -> str | None:
        """Return the column that matches the earliest of `names`, ignoring case and punctuation."""
        for name in names:
            matches = self._columns_by_key.get(normalize_column_name(name), [])
            matches = [column for column in matches if column not in excluded]
            if matches.count(name) == 1:
                return name
            matches = [column for column in matches if column not in self.inherited_columns] or matches
            if len(matches) > 1:
                raise SourceError(f"{self.name} has {len(matches)} columns named {name!r}. Rename one.")
            if matches:
                return matches[0]
        return None

    def read_columns(self, /, **fields: Field) -> pa.Table:
        """Return the parsed `fields` under their keywords, omitting those whose column is None."""
        fields = {key: field for key, field in fields.items() if field.column is not None}
        column_types: dict[str, Sequence[pa.DataType]] = {}
        for field in fields.values():
            column_types[str(field.column)] = () if field.column in column_types else field.native_types
        raw = self.load_columns(column_types)
        parsed = {key: self.parse_field(raw[field.column], field) for key, field in fields.items()}
        del raw
        pa.default_memory_pool().release_unused()  # later steps use other allocators
        return pa.table(parsed)

    def parse_field(self, raw: pa.ChunkedArray, field: Field) -> pa.ChunkedArray:
        """Apply `field.parse` to `raw`, adding the location to any error."""
        label = f"column {field.column}" if str(field.column).isdecimal() else field.column
        try:
            return field.parse(raw)
        except InvalidValueError as error:
            raise SourceError(f"{self.format_location(error.find_row_index(raw))}: {label} {error}") from None
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise SourceError(f"{self.name}: {label} is of a type that cannot be used. {error}") from None

    def format_location(self, row_index: int) -> str:
        return f"{self.name}, {self.locate_row(row_index)}"

    def locate_row(self, row_index: int) -> str:
        """Return where a user finds the loaded row, such as `line 12`."""
        return f"row {row_index + 1}"

    def get_state(self) -> PartitionState:
        """Return what `truncation.is_truncated` needs to know about the loaded file."""
        return {}

    def list_aliases(self, column: str) -> list[str]:
        """Return the names that `find_column` matches to `column`: in JSON, also without the enclosing arrays' keys."""
        return [column]

    def get_relative_name(self, column: str) -> str:
        """Return the shortest alias of `column`."""
        return self.list_aliases(column)[-1]

    @abstractmethod
    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        """Return the raw columns. Text may be dictionary-encoded, with no unused entry."""

    @cached_property
    def _columns_by_key(self) -> dict[str, list[str]]:
        columns_by_key: dict[str, list[str]] = {}
        for column in self.column_names:
            for key in set(map(normalize_column_name, self.list_aliases(column))):
                columns_by_key.setdefault(key, []).append(column)
        return columns_by_key
