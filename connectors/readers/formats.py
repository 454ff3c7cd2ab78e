"""Detection of a file's format from its content. Readers are imported only when needed."""

import re
from pathlib import PurePosixPath

from connectors.errors import SourceError
from connectors.readers.archive import WORKBOOK_MEMBERS, is_archive, list_archive_files
from connectors.readers.cells import format_names
from connectors.readers.delimited import DelimitedReader
from connectors.readers.dialect import detect_dialect
from connectors.readers.file import InputFile
from connectors.readers.table_reader import ReadHints, TableReader

EXPORT_STORE_PREFIX = ".tastebud."  # of the hidden directory that holds the files of a Parquet export
_NON_DATA_NAME = re.compile(
    r"^([._]|~\$|(readme|licen[cs]e|changelog)(\.|$))|(~|\.(md|pdf|html?|png|jpe?g|py|sql|toml|ya?ml|log|duckdb|wal"
    r"|lock|crc|md5|tmp|part|partial|crdownload|bak|(db|sqlite3?)(-wal|-shm|-journal)?))$|^desktop\.ini$",
    re.IGNORECASE,
)


def is_data_file_name(name: str) -> bool:
    """Return false for hidden, temporary, database and documentation files, which may lie beside data files."""
    return not _NON_DATA_NAME.search(name)


def open_table(file: InputFile, hints: ReadHints) -> TableReader:
    """Return a reader for delimited text, Parquet, JSON, a workbook, or a zip that holds one such file.

    Raises:
        SourceError: If the file is missing, empty, or in none of these formats.
    """
    if file.head.startswith(b"PAR1"):
        from connectors.readers.parquet import ParquetReader

        return ParquetReader(file)
    if file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return _open_container(file, hints)
    if re.match(r'\s*(\{\s*["}]|\[\s*[\[{\]])', file.head_text):
        from connectors.readers.json_reader import JsonLinesReader, JsonReader
        from connectors.readers.json_text import is_json_lines

        if re.search(r"[\r\n]", file.head_text.strip()) and is_json_lines(file):  # a single line is a document
            return JsonLinesReader(file, hints)
        return JsonReader.from_file(file, hints)
    return DelimitedReader(file, detect_dialect(file, hints.usual_names, hints.expects_header))


def _open_container(file: InputFile, hints: ReadHints) -> TableReader:
    from connectors.readers.workbook import WorkbookReader, check_sheet_size

    if not file.head.startswith(b"PK"):  # xls, or an encrypted xlsx
        return WorkbookReader(file, hints)
    if file.member or not is_archive(file.path):
        raise SourceError(f"{file} is a zip or a workbook within an archive. Unpack it.")
    members = {str(member.member): member for member in list_archive_files(file.path)}
    if WORKBOOK_MEMBERS.intersection(members):
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, members):
            check_sheet_size(members[name])
        return WorkbookReader(file, hints)
    names = [name for name in members if is_data_file_name(PurePosixPath(name).name)]
    if len(names) != 1:
        raise SourceError(
            f"{file} holds {len(names)} data files ({format_names(names, max_count=5)}), not one. Unpack it, or "
            "if it is a service's export, add it with that source type, such as `spotify` or `letterboxd`."
        )
    return open_table(members[names[0]], hints)
