"""The readers of JSON documents and JSON Lines. Nested keys have dotted names."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice

import pyarrow as pa
import pyarrow.json

from connectors.errors import SourceError
from connectors.readers.arrow import flatten_table
from connectors.readers.dialect import count_usual_names
from connectors.readers.file import InputFile
from connectors.readers.json_records import (
    KeyPath,
    choose_array_paths,
    convert_to_array,
    expand_record,
    find_key_paths,
    get_values,
    list_suffixes,
)
from connectors.readers.json_text import JsonObject, iter_json_lines, parse_json_object, read_json
from connectors.readers.table_reader import (
    ColumnTypes,
    ReadHints,
    TableReader,
    check_column_count,
    normalize_column_name,
)
from connectors.readers.text_stream import MAX_LINE_BYTES, open_text

SAMPLE_LINE_COUNT = 1000


class JsonReader(TableReader):
    """Reads `records`, or the arrays of objects within them that `hints` identifies as the rows."""

    def __init__(self, name: str, records: list[JsonObject], hints: ReadHints) -> None:
        self.name, self.has_rows = name, any(records)
        key_paths = find_key_paths(records)
        check_column_count(name, len(key_paths))
        self._array_paths = choose_array_paths(records, key_paths, hints)
        self._rows = records
        if self._array_paths:
            self._rows = [row for record in records for row in expand_record(record, self._array_paths)]
            key_paths = find_key_paths(self._rows)
            check_column_count(name, len(key_paths))
        self._paths = {".".join(path): path for path in key_paths}
        self.column_names = list(self._paths)
        if len(records) == 1 and not self._array_paths and count_usual_names(self.column_names, hints.usual_names) < 2:
            self.has_rows &= all(get_values(records, path) != [[]] for path in key_paths)  # as in {"data": []}
        if self._array_paths:
            self.inherited_columns = self._list_columns_outside(self._array_paths[-1])
            self.document_columns = self._list_columns_outside(self._array_paths[0]) if len(records) == 1 else ()

    @classmethod
    def from_file(cls, file: InputFile, hints: ReadHints) -> "JsonReader":
        """Read a document that is an object, an array of objects, or an array of such arrays."""
        records = [read_json(file)]
        while any(isinstance(record, list) for record in records):
            records = [element for record in records for element in (record if isinstance(record, list) else [record])]
        objects = [record for record in records if isinstance(record, dict)]
        if len(objects) < len(records):
            number = next(number for number, record in enumerate(records, 1) if not isinstance(record, dict))
            raise SourceError(f"{file}, record {number}: this is not a JSON object. Each row needs named fields.")
        return cls(str(file), objects, hints)

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        return self._convert_rows(self._rows, column_types)

    def locate_row(self, row_index: int) -> str:
        return f"record {row_index + 1}"

    def list_aliases(self, column: str) -> list[str]:
        path = self._paths[column]
        prefix_length = max((len(prefix) for prefix in self._array_paths if path[: len(prefix)] == prefix), default=0)
        return list_suffixes(path)[: prefix_length + 1]

    def _list_columns_outside(self, prefix: KeyPath) -> set[str]:
        return {name for name, path in self._paths.items() if path[: len(prefix)] != prefix}

    def _convert_rows(self, rows: list[JsonObject], names: Iterable[str]) -> pa.Table:
        columns = {}
        for name in names:
            values = get_values(rows, self._paths[name])
            if dict in (types := list(map(type, values))):
                raise SourceError(f"{self.format_location(types.index(dict))}: {name} holds an object, not a value.")
            columns[name] = convert_to_array(values)
        return pa.table(columns)


class JsonLinesReader(JsonReader):
    """Takes its columns from a sample. Arrow parses, unless a key changes type or an array must be unnested."""

    def __init__(self, file: InputFile, hints: ReadHints) -> None:
        self.file = file
        with closing(iter_json_lines(file)) as lines:
            sample = [record for _, record in islice(lines, None if hints.needs_all_columns else SAMPLE_LINE_COUNT)]
        if len(sample) == SAMPLE_LINE_COUNT:
            sample += self._sample_later_keys(sample, hints.usual_names)
        super().__init__(str(file), sample, hints)

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        names = list(column_types)
        if not self._array_paths:
            with open_text(self.file) as text, suppress(pa.ArrowInvalid), text.open_arrow_stream() as stream:
                types = {self._paths[name]: self._guess_type(name) for name in names}
                table = pyarrow.json.read_json(
                    stream,
                    pyarrow.json.ReadOptions(block_size=2 * MAX_LINE_BYTES),
                    pyarrow.json.ParseOptions(
                        pa.schema(_build_struct_fields(types)), unexpected_field_behavior="ignore"
                    ),
                )
                table.validate(full=True)  # the parser does not check UTF-8
                if set(names) <= set((table := flatten_table(table)).column_names):
                    return table
        top_keys = {self._paths[name][0] for name in names}
        return self._convert_rows([{key: row.get(key) for key in top_keys} for _, row in self._iter_rows()], names)

    def locate_row(self, row_index: int) -> str:
        return f"line {next(islice(self._iter_rows(), row_index, None))[0]}"

    def _iter_rows(self) -> Iterator[tuple[int, JsonObject]]:
        for line_number, record in iter_json_lines(self.file):
            for row in expand_record(record, self._array_paths):
                yield line_number, row

    def _guess_type(self, name: str) -> pa.DataType:
        values = [value for value in get_values(self._rows, self._paths[name]) if not isinstance(value, dict)]
        return convert_to_array(values).type

    def _sample_later_keys(self, sample: list[JsonObject], usual_names: Iterable[str]) -> list[JsonObject]:
        """Return records with usual keys that `sample` lacks, such as a rating that only later rows have."""
        missing_keys = {normalize_column_name(name.rpartition(".")[2]) for name in usual_names} - {""}
        missing_keys -= {normalize_column_name(key) for path in find_key_paths(sample) for key in path}
        records = []
        with open_text(self.file) as text:
            while missing_keys:
                pattern = "|".join("[ _.-]?".join(key) for key in sorted(missing_keys) if key.isascii())
                pattern = rf'(?i)"({pattern})"\s*:'
                block = (text.find_block(pattern) or b"").decode(errors="replace")
                if not (match := re.search(pattern, block, re.ASCII)) or not match[1]:
                    break
                missing_keys.discard(normalize_column_name(match[1]))
                line = io.StringIO(block[block.rfind("\n", 0, match.start()) + 1 :]).readline()
                records.append(parse_json_object(line) or {})
        return records


def _build_struct_fields(types: dict[KeyPath, pa.DataType]) -> dict[str, pa.DataType]:
    """Group the types of nested keys into struct types."""
    fields = {}
    for key in dict.fromkeys(path[0] for path in types):
        children = {path[1:]: data_type for path, data_type in types.items() if path[0] == key}
        fields[key] = types.get((key,)) or pa.struct(_build_struct_fields(children))
    return fields
