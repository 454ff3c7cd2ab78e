"""Reads a bookmark export from disk: one document, a table, or a zip of those."""

import re
from pathlib import Path

from connectors.bookmarks.documents import MAX_DOCUMENT_BYTES, detect_html_parser, parse_document
from connectors.bookmarks.rows import Document
from connectors.bookmarks.table_export import read_table
from connectors.errors import SourceError
from connectors.readers.archive import is_file_collection, list_archive_files
from connectors.readers.file import InputFile

_EXPORT_NAME = re.compile(
    r"(part_\d+|bookmark|pocket|raindrop|instapaper|delicious|pinboard)[^/]*\.csv$", re.IGNORECASE
)


def read_export(path: Path, date_order: str | None) -> Document:
    """Return all bookmarks in the file at `path`. Raise SourceError if any part of it cannot be read."""
    documents = [_read_file(file, date_order) for file in _list_files(path)]
    return Document(
        [bookmark for document in documents for bookmark in document.bookmarks],
        owner=documents[0].owner,
        unreadable_date_count=sum(document.unreadable_date_count for document in documents),
        state=documents[0].state,
    )


def _list_files(path: Path) -> list[InputFile]:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise SourceError(f"{path} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB for an export.")
    if not is_file_collection(path):
        return [InputFile(path)]
    # Safari's and Google's archives also hold history and passwords, which have URLs too and must not be read.
    files = [file for file in list_archive_files(path) if _EXPORT_NAME.search(str(file)) or _is_html_export(file)]
    if not files:
        raise SourceError(f"{path} contains no HTML or CSV export of bookmarks. Unpack it, and add the file.")
    return files


def _is_html_export(file: InputFile) -> bool:
    return str(file).lower().endswith((".html", ".htm")) and detect_html_parser(file.head_text) is not None


def _read_file(file: InputFile, date_order: str | None) -> Document:
    if file.head_text.lstrip()[:1] in ("", "<", "[", "{") or detect_html_parser(file.head_text):
        return parse_document(file.read_bytes(), str(file))
    return read_table(file, date_order)
