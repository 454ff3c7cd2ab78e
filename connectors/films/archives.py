"""Finds the files of a data set that comes as a zip or as a directory."""

from collections.abc import Collection
from pathlib import Path, PurePath

from connectors.errors import SourceError
from connectors.readers.archive import list_archive_files
from connectors.readers.file import InputFile


def find_member_files(path: Path, names: Collection[str], marker_names: Collection[str]) -> dict[str, InputFile]:
    """Return the files called one of `names` in the zip or directory `path`, by name.

    They are taken from the shallowest directory that has one of `marker_names`, at most one level down if `path` is
    a directory. With no such directory, the result is empty.

    Raises:
        SourceError: Several directories qualify.
    """
    if path.is_dir():
        paths = (file for name in names for pattern in (name, f"*/{name}") for file in path.glob(pattern))
        files = {PurePath(file.relative_to(path)): InputFile(file) for file in paths}
    else:
        files = {PurePath(file.member or ""): file for file in list_archive_files(path)}
    directories = {member.parent for member in files if member.name in marker_names}
    min_depth = min((len(directory.parts) for directory in directories), default=0)
    shallowest = sorted(directory for directory in directories if len(directory.parts) == min_depth)
    if len(shallowest) > 1:
        raise SourceError(f"{path} holds several data sets ({', '.join(map(str, shallowest))}). Name one of them.")
    return {member.name: file for member, file in files.items() if member.parent in shallowest and member.name in names}
