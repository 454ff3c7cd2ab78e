"""The files of a `table` source, and the reader for each."""

import glob
import stat
from contextlib import suppress
from pathlib import Path

from connectors.errors import SourceError
from connectors.readers.cells import format_names
from connectors.readers.file import InputFile, translate_read_errors
from connectors.readers.formats import EXPORT_STORE_PREFIX, is_data_file_name, open_table
from connectors.readers.numbers import create_number_field
from connectors.readers.table_reader import ReadHints, TableReader
from connectors.readers.wide import WideReader
from connectors.settings import expand_home
from connectors.table import column_names as names
from connectors.table.columns import (
    Columns,
    MissingColumnError,
    find_configured_column,
    get_configured_columns,
    resolve_columns,
)
from connectors.table.known_exports import detect_scrobble_export
from connectors.table.settings import TableSource

ITEMS_PARTITION = "items"
USUAL_NAMES = [*names.USERS, *names.ITEMS, *names.VALUES, *names.TIMES, *names.BASKETS]


def list_files(source: TableSource) -> dict[str, Path]:
    """Return the interaction files by partition name, in path order. A source of one plain file has the name "".

    A file with several paths is listed once. The items file and the files of an export are not listed.

    Raises:
        SourceError: If there is no such file.
    """
    path = source.resolve_path(source.path)
    with translate_read_errors(path):
        if path.is_dir():
            matches = [path / name for name in glob.glob("**", root_dir=path, recursive=True)]  # noqa: PTH207
            matches = [match for match in matches if all(map(is_data_file_name, match.relative_to(path).parts))]
        elif not path.exists() and any(character in source.path for character in "*?["):
            root = source.resolve_path(".")  # not part of the pattern, since its name may hold `[` or `*`
            pattern = str(expand_home(source.path))
            matches = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
            matches = [match for match in matches if is_data_file_name(match.name)]
        else:
            path.stat()
            return {"": path}
    excluded_ids = {_get_file_id(source.resolve_path(source.items))} if source.items else set()
    files, matches = {}, _exclude_exported_files(matches)
    for match in sorted(matches, key=lambda match: (match.is_symlink(), len(match.parts), match)):
        if (file_id := _get_file_id(match)) and file_id not in excluded_ids:
            excluded_ids.add(file_id)
            name = source.normalize_path(str(match.absolute()))
            files[f"./{name}" if name == ITEMS_PARTITION else name] = match
    if not files:
        raise SourceError(f"{path} matches no data file.")
    return dict(sorted(files.items()))


def open_interactions(source: TableSource, path: Path) -> tuple[TableReader, Columns]:
    """Open one file and assign its columns. Raise SourceError if it is unreadable or a column is unclear."""
    configured = list(get_configured_columns(source).values())
    configured_names = [name for name in configured if not name.isdecimal()]
    hints = ReadHints(
        usual_names=[*configured_names, *USUAL_NAMES],
        item_names=[source.item] if source.item else [*names.ITEM_IDS, *names.ARTISTS],
        expects_header=source.wide or configured_names == configured,
        sheets=source.sheets,
    )
    reader = open_table(InputFile(path), hints)
    if source.wide:
        reader = _create_wide_reader(source, reader.require_rows())
        return reader, resolve_columns(source.model_copy(update=dict.fromkeys(["user", "item"])), reader)
    if hints.expects_header:
        reader = detect_scrobble_export(reader)
    try:
        return reader, resolve_columns(source, reader.require_rows())
    except MissingColumnError:
        if not _is_matrix(source, reader):
            raise
    raise SourceError(
        f"{reader.name} seems to have the wide layout, with a column for each item or user: "
        f"{format_names(reader.column_names)}. If so, pass --wide (`wide = true` in the config). "
        "If instead each row is one interaction, pass --user COLUMN and --item COLUMN."
    )


def _exclude_exported_files(paths: list[Path]) -> list[Path]:
    """An export writes `NAME.parquet` as a link to `STORE/current/NAME`. A copy of its directory keeps that layout."""
    exported = {
        directory / f"{stored.name}.parquet"
        for directory in {path.parent for path in paths}
        for stored in directory.glob(f"{EXPORT_STORE_PREFIX}*/current/*")
    }
    return [path for path in paths if path not in exported]


def _get_file_id(path: Path) -> tuple[int, int] | None:
    """Return the device and inode of a regular file, or else None."""
    with translate_read_errors(path):
        status = path.stat()
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _create_wide_reader(source: TableSource, reader: TableReader) -> WideReader:
    """The rows are users, unless `source.item` or a usual name says that the label column holds items."""
    role, name = ("item", source.item) if source.item and not source.user else ("user", source.user)
    columns = _list_matrix_columns(reader)
    label = find_configured_column(reader, role, name) if name else columns[0]
    has_item_rows = role == "item" or (not name and names.is_named(label, names.ITEMS))
    value_name = "count" if source.kind == "counts" else "rating"
    return WideReader(
        reader,
        label,
        headers=[column for column in columns if column and column != label],
        column_names=["item", "user", value_name] if has_item_rows else ["user", "item", value_name],
        placeholders=[*source.unrated, 0] if source.kind == "counts" else source.unrated,
    )


def _list_matrix_columns(reader: TableReader) -> list[str]:
    """Return the columns of `reader` without the leading time column that a survey form adds."""
    first, *others = reader.column_names
    return others if others and names.is_named(first, names.TIMES) else reader.column_names


def _is_matrix(source: TableSource, reader: TableReader) -> bool:
    """Return whether all columns but the first hold numbers and have no usual name."""
    label, *headers = _list_matrix_columns(reader)
    is_nested = all("." in name for name in reader.column_names)  # JSON such as {"ann": {"Heat": 4}} has no labels
    if len(headers) < 2 or is_nested or label.replace(".", "").isdecimal():
        return False
    with suppress(SourceError):
        if not reader.find_column(*USUAL_NAMES, excluded=set(reader.column_names) - set(headers)):
            cells = _create_wide_reader(source, reader)
            value_field = create_number_field(cells, cells.column_names[2], source.decimal)
            return len(cells.read_columns(value=value_field)) > 0
    return False
