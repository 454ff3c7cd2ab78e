"""The reader of spreadsheet workbooks: xlsx, xlsb, xls and ods."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from connectors.errors import SourceError
from connectors.readers.cells import format_names, format_value
from connectors.readers.dialect import SAMPLE_ROW_COUNT, count_usual_names, has_several_values
from connectors.readers.file import InputFile
from connectors.readers.table_reader import ColumnTypes, EmptyTableError, ReadHints, TableReader

MAX_CELL_COUNT = 50_000_000  # calamine allocates 32 bytes for each cell of a sheet's range, blank or not
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


class _Table(NamedTuple):
    sheet: CalamineSheet
    column_names: list[str]
    skipped_row_count: int  # rows above the first data row
    has_title: bool


class WorkbookReader(TableReader):
    """Reads the sheets in `hints.sheets`, or else the visible sheet whose header has the most usual names."""

    def __init__(self, file: InputFile, hints: ReadHints) -> None:
        self.name = str(file)
        tables = [table for sheet in _load_sheets(file, hints) if (table := _find_table(sheet, hints))]
        if not tables:
            raise EmptyTableError(f"{file} is empty.")
        best = max(tables, key=lambda table: count_usual_names(table.column_names, hints.usual_names))
        self.column_names = best.column_names
        self._tables = [table for table in tables if table.column_names == best.column_names]
        self.sheet_names = [table.sheet.name for table in self._tables]
        other_names = [table.sheet.name for table in tables if table.sheet.name not in self.sheet_names]
        if hints.sheets and other_names:
            raise SourceError(f"{file}: the sheets {format_names(list(hints.sheets))} have different columns.")
        if len(self._tables) > 1 and not hints.sheets:
            raise SourceError(
                f"{file} has several sheets with the same columns: {format_names(self.sheet_names)}. "
                "Pass --sheet NAME for each one to read (`sheets` in the config)."
            )
        self.notes = [f"In {file}, the rows above the header were taken for a title."] * best.has_title
        if other_names:
            self.notes += [f"In {file}, only the sheet {format_names(self.sheet_names)} was read. See --sheet."]
        self.has_rows = any(self._iter_rows())

    def load_columns(self, column_types: ColumnTypes) -> pa.Table:
        indices = [self.column_names.index(name) for name in column_types]
        rows = [[_format_cell(cells[index]) for index in indices] for _, _, cells in self._iter_rows()]
        columns = zip(*rows, strict=True) if rows else [[]] * len(indices)
        return pa.table([pa.array(column, pa.string()) for column in columns], list(column_types))

    def locate_row(self, row_index: int) -> str:
        sheet_name, row_number, _ = next(islice(self._iter_rows(), row_index, None))
        return f"sheet {format_value(sheet_name)}, row {row_number}"

    def _iter_rows(self) -> Iterator[tuple[str, int, list]]:
        for table in self._tables:
            for row_number, cells in islice(enumerate(table.sheet.iter_rows(), 1), table.skipped_row_count, None):
                if any(str(cell).strip() for cell in cells):
                    yield table.sheet.name, row_number, cells


def check_sheet_size(member: InputFile) -> None:
    """Reject an xlsx worksheet that declares more than `MAX_CELL_COUNT` cells."""
    if dimension := _DIMENSION.search(member.head):
        column_count = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(dimension[1][::-1]))
        if column_count * int(dimension[2]) > MAX_CELL_COUNT:
            raise SourceError(
                f"{member.path} has a sheet that extends to {dimension[1].decode()}{int(dimension[2])}, beyond the "
                f"limit of {MAX_CELL_COUNT:,} cells. Delete its unused rows and columns, or save it as CSV."
            )


def _load_sheets(file: InputFile, hints: ReadHints) -> list[CalamineSheet]:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes())) as workbook:
            if missing := [name for name in hints.sheets if name not in workbook.sheet_names]:
                raise SourceError(
                    f"{file} has no sheet {format_names(missing)}, only {format_names(workbook.sheet_names)}."
                )
            names = hints.sheets or [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            return [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in dict.fromkeys(names)]
    except CalamineError as error:
        raise SourceError(f"Could not read the workbook {file}: {error}") from None


def _find_table(sheet: CalamineSheet, hints: ReadHints) -> _Table | None:
    """Choose the header as `detect_dialect` does."""
    if not sheet.height:
        return None
    rows = [[_format_cell(cell).strip() for cell in cells] for cells in islice(sheet.iter_rows(), SAMPLE_ROW_COUNT)]
    if not (indices := [index for index, cells in enumerate(rows) if has_several_values(cells)]):
        return None
    candidates = indices if hints.expects_header else indices[:1]
    headers = [index for index in candidates if count_usual_names(rows[index], hints.usual_names) > 1]
    first, has_header = (headers or indices)[0], bool(headers) or hints.expects_header
    names = rows[first] if has_header else [str(number + 1) for number in range(len(rows[first]))]
    return _Table(sheet, names, first + has_header, has_title=any(map(any, rows[:first])))


def _format_cell(cell: object) -> str:
    """A workbook stores every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
