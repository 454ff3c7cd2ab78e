"""The reader of CSV and similar files. Arrow parses; Python rereads only to check quotes or to locate a row."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial, reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from connectors.batch import ID, PartitionState
from connectors.errors import SourceError
from connectors.readers.cells import filter_rows, format_value, get_entries, map_entries
from connectors.readers.dialect import Dialect, Record, get_parser_delimiter, iter_records, sample_records
from connectors.readers.file import MEGABYTE, InputFile
from connectors.readers.table_reader import ColumnTypes, TableReader
from connectors.readers.text_stream import TextStream, check_head, open_text
from connectors.readers.truncation import create_file_state
from connectors.text import ENCODING_ERROR

PARSER_BLOCK_BYTES = 4 * MEGABYTE  # each block has its own dictionaries: smaller costs time, larger costs memory
_PADDING = " \t\ufeff"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_BACKSLASH_ESCAPE = re.compile(r'\\(["\\])')


class DelimitedReader(TableReader):
    def __init__(self, file: InputFile, dialect: Dialect) -> None:
        check_head(file)
        self.file, self.dialect = file, dialect
        self.name, self.column_names = str(file), dialect.column_names
        self.first_rows = [row.cells for row in sample_records(file, dialect.delimiter, dialect.skipped_line_count)]
        self.has_rows = bool(self.first_rows)
        self.has_localized_numbers = dialect.delimiter not in (",", " ", "::")
        if dialect.last_title_line:
            self.notes = [f"In {file}, the text up to line {dialect.last_title_line} was taken for a title."]
        self._delimiter, self._rewrite = get_parser_delimiter(dialect.delimiter)
        self._has_quoting, self._has_backslash_escapes = dialect.has_quoting, False
        self._row_count = 0
        self._state: PartitionState = {}

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        types = {self.column_names.index(name): candidates for name, candidates in column_types.items()}
        with self._open_text() as text:
            self._state = create_file_state(text.byte_count, text.ends_with_newline)
            if not self.has_rows:
                return pa.schema(dict.fromkeys(column_types, ID)).empty_table()
            self._detect_quoting(text)
            with self._open_text() if self._has_backslash_escapes else nullcontext(text) as standard_text:
                try:
                    table = self._parse_text(standard_text, {i: self._guess_type(i, types[i]) for i in types})
                except pa.ArrowInvalid:
                    table = self._parse_as_strings(standard_text, types)
                table = self._drop_non_data_rows(standard_text, table)
        self._row_count = len(table)
        return table.rename_columns(list(column_types))

    def locate_row(self, row_index: int) -> str:
        with self._open_text() as text:
            if text.count_lines() == self.dialect.skipped_line_count + self._row_count:  # one line per row
                return f"line {self.dialect.skipped_line_count + row_index + 1}"
            return f"line {next(islice(self._iter_data_records(text), row_index, None)).line_number}"

    def get_state(self) -> PartitionState:
        return self._state

    def _open_text(self) -> AbstractContextManager[TextStream]:
        return open_text(self.file, self._convert_escapes if self._has_backslash_escapes else self._rewrite)

    def _convert_escapes(self, text: str) -> str:
        """Convert backslash escapes to standard CSV. Arrow's `escape_char` would also turn MySQL's `\\N` into `N`."""
        text = _BACKSLASH_ESCAPE.sub(lambda match: '""' if match[1] == '"' else "\\", text)
        return self._rewrite(text) if self._rewrite else text

    def _guess_type(self, index: int, candidates: Sequence[pa.DataType]) -> pa.DataType:
        cells = pa.array([row[index] or None for row in self.first_rows if index < len(row)], pa.string())
        for candidate in candidates:
            with suppress(pa.ArrowInvalid):
                return cells.cast(candidate).type
        return ID

    def _parse_as_strings(self, text: TextStream, indices: Iterable[int]) -> pa.Table:
        if not text.is_valid_utf8():  # Arrow could not pass such a row to `_skip_if_blank`
            self._check_records(text)
        try:
            return self._parse_text(text, dict.fromkeys(indices, ID), self._skip_if_blank)
        except pa.ArrowInvalid:
            self._check_records(text)
            raise

    def _parse_text(
        self, text: TextStream, types: dict[int, pa.DataType], on_invalid_row: Callable | None = None
    ) -> pa.Table:
        with text.open_arrow_stream() as stream:
            return csv.read_csv(
                stream,
                csv.ReadOptions(
                    block_size=PARSER_BLOCK_BYTES,
                    skip_rows=self.dialect.skipped_line_count,
                    column_names=[str(index) for index in range(len(self.column_names))],
                ),
                csv.ParseOptions(
                    delimiter=self._delimiter,
                    quote_char=self._has_quoting and '"',
                    newlines_in_values=self._has_quoting,
                    invalid_row_handler=on_invalid_row,
                ),
                csv.ConvertOptions(
                    column_types={str(index): data_type for index, data_type in types.items()},
                    include_columns=[str(index) for index in types],
                    null_values=[""],
                ),
            )

    def _skip_if_blank(self, row: csv.InvalidRow) -> str:
        return "error" if any(iter_records([row.text], self._delimiter, self._has_quoting)) else "skip"

    def _drop_non_data_rows(self, text: TextStream, table: pa.Table) -> pa.Table:
        """Drop rows such as `,,,`, and the repeated headers of concatenated files. All columns must match."""
        loaded = {int(name): get_entries(table[name]) for name in table.column_names if table[name].type == ID}
        templates = [[""] * len(self.column_names)] + [self.column_names] * self.dialect.has_header
        indices = sorted(loaded, key=lambda index: len(loaded[index]))  # usually the cheapest column rules them out
        templates = [
            cells for cells in templates if all(pc.any(_is_equal(cells[i], loaded[i])).as_py() for i in indices)
        ]
        if not templates:
            return table
        columns = self._parse_as_strings(text, range(len(self.column_names))).columns
        matches = [
            reduce(pc.and_, map(map_entries, columns, (partial(_is_equal, cell) for cell in cells)))
            for cells in templates
        ]
        return filter_rows(table, pc.invert(reduce(pc.or_, matches)))

    def _detect_quoting(self, text: TextStream) -> None:
        """Check each quote that does not end with its field, because Arrow lets an unclosed one consume rows."""
        if self._has_backslash_escapes:
            return
        self._has_quoting = self.dialect.has_quoting and text.has_quotes
        odd_quote = rf'''(^|[{self._delimiter}\r\n])"([^"\r\n]|"")*($|[\r\n]|"[^"{self._delimiter}\r\n])'''
        if not (self._has_quoting and text.find_block(odd_quote)):
            return
        if text.find_block(r'\\"') and self._has_invalid_quotes(text):
            with open_text(self.file, self._convert_escapes) as unescaped:
                self._has_backslash_escapes = not self._has_invalid_quotes(unescaped)
            if self._has_backslash_escapes:
                return
        # Files with tabs or pipes often have no quoting, yet hold names such as `"Weird Al" Yankovic`.
        if self._delimiter in "\t|" and self._has_invalid_quotes(text):
            self._has_quoting = False
        else:
            self._check_records(text)

    def _has_invalid_quotes(self, text: TextStream) -> bool:
        """Return whether a record is malformed, or joins lines that each have all their fields."""
        delimiter_count = len(self.column_names) - 1
        return any(
            not record.has_valid_quotes(self._delimiter)
            or (len(record.lines) > 1 and all(line.count(self._delimiter) == delimiter_count for line in record.lines))
            for record in self._iter_data_records(text)
        )

    def _check_records(self, text: TextStream) -> None:
        for record in self._iter_data_records(text):
            if problem := self._describe_problem(record):
                raise SourceError(f"{self.file}, line {record.line_number}: {problem}")

    def _describe_problem(self, record: Record) -> str | None:
        may_be_unclosed = self._has_quoting and (len(record.lines) > 1 or record.lines[0].count('"') % 2)
        if may_be_unclosed and not record.has_valid_quotes(self._delimiter):
            problem = "a quote is left open"
        elif len(record.cells) != len(self.column_names):
            problem = f"expected {len(self.column_names)} fields but found {len(record.cells)}"
        else:
            return ENCODING_ERROR if _UNDECODED_BYTE.search("".join(record.lines)) else None
        return f"{problem} in {format_value(record.lines[0].replace(self._delimiter, self.dialect.delimiter))}."

    def _iter_data_records(self, text: TextStream) -> Iterator[Record]:
        header = self.column_names if self.dialect.has_header else None
        with text.open_lines() as lines:
            for record in iter_records(lines, self._delimiter, self._has_quoting, self.dialect.skipped_line_count):
                if [cell.strip(_PADDING) for cell in record.cells] != header:
                    yield record


def _is_equal(expected: str, cells: pa.Array) -> pa.Array:
    return pc.equal(pc.utf8_trim(cells, _PADDING) if expected else pc.utf8_trim_whitespace(cells), expected)
