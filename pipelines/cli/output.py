"""Prints and exports rows, escaping users' text for terminals and spreadsheets."""

import sys
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyRelation
from duckdb.sqltypes import DuckDBPyType

from connectors.errors import TastebudError
from pipelines.common.sql import Connection, execute_script
from pipelines.common.terminal import escape_control_characters, print_message

MAX_TABLE_ROWS = 1_000
UNLIMITED_WIDTH = 100_000


def print_rows(connection: Connection, relation: DuckDBPyRelation, output_format: str) -> None:
    """Print `relation`, which belongs to `connection`, to stdout as `table`, `csv` or `json`."""
    if output_format == "table":
        rows = relation.limit(MAX_TABLE_ROWS + 1).fetchall()
        print_table(relation.columns, rows[:MAX_TABLE_ROWS])
        if len(rows) > MAX_TABLE_ROWS:
            print_message(f"These are the first {MAX_TABLE_ROWS:,} rows. Use --format csv for all.")
        return
    with TemporaryDirectory() as directory:
        path = Path(directory, f"rows.{output_format}")
        export_rows(connection, relation, path)
        with path.open(encoding="utf-8", newline="") as lines:
            sys.stdout.writelines(map(escape_control_characters, lines) if sys.stdout.isatty() else lines)


def print_columns(columns: Mapping[str, Sequence[object]], output_format: str) -> None:
    """Like `print_rows`, for values that are not in a database."""
    import pyarrow as pa

    with duckdb.connect() as connection:
        print_rows(connection, connection.from_arrow(pa.table(columns)), output_format)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print `rows` under the headers `columns`, with numbers aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headers = []
    for index, name in enumerate(columns):
        is_numeric = any(isinstance(row[index], int | float) for row in rows)
        header = Text(escape_control_characters(name))
        headers.append(Column(header, justify="right" if is_numeric else "left", overflow="fold", no_wrap=is_numeric))
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(format_cell(value)) for value in row))
    # In a pipe, each row stays on one line.
    Console(width=None if sys.stdout.isatty() else UNLIMITED_WIDTH).print(table)


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    if isinstance(value, list):
        return ", ".join(map(format_cell, value))
    return "" if value is None else escape_control_characters(str(value).replace("\n", r"\n").replace("\t", " "))


def export_rows(connection: Connection, relation: DuckDBPyRelation, path: Path) -> None:
    """Write `relation` to `path`, whose suffix selects CSV, JSON or Parquet."""
    match path.suffix.lower():
        case ".csv":
            execute_script(connection, "admin/spreadsheet_text")
            relation.project(*map(escape_formulas, count(1), relation.columns, relation.types)).write_csv(str(path))
        case ".json":
            connection.register("exported_rows", relation)
            execute_script(connection, "admin/export_json", path=str(path))
        case ".parquet":
            relation.write_parquet(str(path))
        case _:
            raise TastebudError(f"{path} must end in .csv, .json or .parquet.")


def escape_formulas(position: int, name: str, column_type: DuckDBPyType) -> duckdb.Expression:
    """Return the column at the 1-based `position`, with text that a spreadsheet would evaluate prefixed by `'`."""
    column = duckdb.SQLExpression(f"#{position}")  # names may repeat, or contain dots and quotes
    return (duckdb.FunctionExpression("spreadsheet_text", column) if column_type == "VARCHAR" else column).alias(name)
