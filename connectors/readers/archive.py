"""The files in a zip archive or a directory."""

import zipfile
from pathlib import Path, PurePosixPath

from connectors.errors import SourceError
from connectors.readers.file import InputFile, check_unpacked_size, translate_read_errors

MAX_MEMBER_COUNT = 100_000
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_archive(path: Path) -> bool:
    """Return whether the file at `path` starts with a zip signature."""
    with translate_read_errors(path), path.open("rb") as stream:
        return stream.read(4) in (b"PK\3\4", b"PK\5\6")


def is_file_collection(path: Path) -> bool:
    """Return whether `path` is a directory, or a zip that is not a workbook."""
    if path.is_dir():
        return True
    return is_archive(path) and WORKBOOK_MEMBERS.isdisjoint(file.member for file in list_archive_files(path))


def list_collection_files(path: Path) -> list[InputFile]:
    """Return the files at any depth of the directory or zip `path`, in name order."""
    if path.is_dir():
        return [InputFile(child) for child in sorted(path.rglob("*")) if child.is_file()]
    return list_archive_files(path)


def list_archive_files(path: Path) -> list[InputFile]:
    """Return the files of the zip at `path` in name order, without hidden files and macOS metadata.

    Raises:
        SourceError: If the zip is corrupt, or exceeds the limit on its member count or total size.
    """
    with translate_read_errors(path), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if len(members) > MAX_MEMBER_COUNT:
        raise SourceError(f"{path} has more than the limit of {MAX_MEMBER_COUNT:,} members.")
    check_unpacked_size(InputFile(path), sum(member.file_size for member in members), path.stat().st_size)
    names = {member.filename for member in members if member.filename and not member.is_dir()}
    return [InputFile(path, name) for name in sorted(names) if not PurePosixPath(name).name.startswith(".")]
