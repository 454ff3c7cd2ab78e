"""Detection of a delimited file's delimiter and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice, tee
from typing import NamedTuple

from connectors.errors import SourceError
from connectors.readers.file import InputFile
from connectors.readers.table_reader import MAX_COLUMN_COUNT, EmptyTableError, check_column_count, normalize_column_name
from connectors.readers.text_stream import MAX_LINE_BYTES, Rewrite, check_head

DELIMITERS = ["\t", ";", ",", "|", "::"]
SPACE = " "  # a delimiter only if none of the others divides the file
PLACEHOLDER = "\x1f"  # replaces `::`, because the parsers take a single character
SAMPLE_ROW_COUNT = 50

_SEP_DIRECTIVE = re.compile(r'"?sep=([\t;,|])', re.IGNORECASE)
_COMMENT = re.compile(r"[#%]\s")
_REDUNDANT_SPACES = re.compile(r"(?<![^\r\n ]) +| +(?![^\r\n])")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    column_names: list[str]
    skipped_line_count: int = 0  # lines above the first data row
    has_header: bool = False
    has_quoting: bool = False
    last_title_line: int = 0  # the last line with text above the table, or 0


class Record(NamedTuple):
    line_number: int  # of its first line
    lines: list[str]
    cells: list[str]

    def has_valid_quotes(self, delimiter: str) -> bool:
        try:
            return '"' not in self.lines[0] or bool(next(csv.reader(self.lines, delimiter=delimiter, strict=True)))
        except csv.Error:
            return False


def get_parser_delimiter(delimiter: str) -> tuple[str, Rewrite | None]:
    """Return the character that the parsers split on, and the rewrite that the text needs first."""
    if delimiter == SPACE:
        return SPACE, partial(_REDUNDANT_SPACES.sub, "")
    if len(delimiter) > 1:
        return PLACEHOLDER, lambda text: text.replace(delimiter, PLACEHOLDER)
    return delimiter, None


def iter_records(
    lines: Iterable[str], delimiter: str, has_quoting: bool = True, skipped_line_count: int = 0
) -> Iterator[Record]:
    """Yield the records that are not blank. This is slower than Arrow's parser, but tracks line numbers."""
    parser_lines, raw_lines = tee(islice(lines, skipped_line_count, None))
    reader = csv.reader(parser_lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE)
    line_count = 0
    try:
        for cells in reader:
            record_lines = list(islice(raw_lines, reader.line_num - line_count))
            if "".join(cells).strip():
                yield Record(skipped_line_count + line_count + 1, record_lines, cells)
            line_count = reader.line_num
    except csv.Error:  # an unclosed quote has exceeded the field size limit
        yield Record(skipped_line_count + line_count + 1, list(islice(raw_lines, reader.line_num - line_count)), [])


def sample_records(file: InputFile, delimiter: str, skipped_line_count: int = 0) -> list[Record]:
    """Return the first records of `file` after `skipped_line_count` lines."""
    delimiter, rewrite = get_parser_delimiter(delimiter)
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", file.head_text))
    records = iter_records(map(rewrite, lines) if rewrite else lines, delimiter, True, skipped_line_count)
    return list(islice(records, SAMPLE_ROW_COUNT))


def count_usual_names(cells: Sequence[str], usual_names: Collection[str]) -> int:
    keys = set(map(normalize_column_name, cells[:MAX_COLUMN_COUNT]))
    return len(keys.intersection(map(normalize_column_name, usual_names)))


def has_several_values(cells: Sequence[str]) -> bool:
    """Return whether `cells` could be a row of a table, and not a title."""
    return sum(bool(cell.strip()) for cell in cells) > 1


def detect_dialect(file: InputFile, usual_names: Collection[str] = (), expects_header: bool = True) -> Dialect:
    """Take as the header the first record with two `usual_names`, or else the first with two values.

    Unless `expects_header`, only the first record can be the header, and the columns are otherwise numbered from 1.

    Raises:
        SourceError: If the file is empty, is not text, or has no delimiter.
    """
    check_head(file)
    if not file.head_text.strip():
        raise EmptyTableError(f"{file} is empty.")
    directive = _SEP_DIRECTIVE.match(file.head_text)
    for delimiters in [[directive[1]]] if directive else [DELIMITERS, [SPACE]]:
        samples = {delimiter: _sample_table_records(file, delimiter, expects_header) for delimiter in delimiters}
        for delimiter, records in samples.items():
            for record in records if expects_header else records[:1]:
                if count_usual_names(record.cells, usual_names) > 1:
                    return _create_dialect(file, delimiter, record, has_header=True)
        delimiter = max(samples, key=lambda delimiter: _measure_regularity(samples[delimiter]))
        if samples[delimiter]:
            return _create_dialect(file, delimiter, samples[delimiter][0], expects_header)
    raise SourceError(f"{file} has no columns: separate them with commas, tabs, semicolons, pipes or spaces.")


def _sample_table_records(file: InputFile, delimiter: str, expects_header: bool) -> list[Record]:
    """Return the first records with several values. Leading comments are dropped unless one may be the header."""
    records = [record for record in sample_records(file, delimiter) if has_several_values(record.cells)]
    return records if expects_header else list(dropwhile(lambda record: _COMMENT.match(record.lines[0]), records))


def _measure_regularity(records: list[Record]) -> tuple[int, int]:
    """Return how many records have the most common field count, and that field count."""
    field_counts = Counter(len(record.cells) for record in records)
    return max(((frequency, field_count) for field_count, frequency in field_counts.items()), default=(0, 0))


def _create_dialect(file: InputFile, delimiter: str, first: Record, has_header: bool) -> Dialect:
    check_column_count(file, len(first.cells))
    names = [cell.strip() if has_header else str(number) for number, cell in enumerate(first.cells, 1)]
    skipped_line_count = first.line_number - 1 + (len(first.lines) if has_header else 0)
    title_lines = [
        record.line_number
        for record in sample_records(file, delimiter)
        if record.line_number < first.line_number and not _SEP_DIRECTIVE.match(record.lines[0])
    ]
    return Dialect(delimiter, names, skipped_line_count, has_header, True, max(title_lines, default=0))
