"""Durable writes: a crash or a power cut leaves the old file or the new one, and never a wider file mode."""

import fcntl
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

PRIVATE_FILE_MODE, PRIVATE_DIRECTORY_MODE = 0o600, 0o700
PARTIAL_SUFFIX = ".partial"


def sync_descriptor(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's cache.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        fcntl.fcntl(descriptor, full_sync)
    else:
        os.fsync(descriptor)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def replace_durably(source: Path, target: Path, new_file_mode: int | None = None) -> None:
    """Rename `source` to `target`. An existing `target` keeps its mode and group; a new one gets `new_file_mode`."""
    if target.exists():
        with suppress(PermissionError):  # this account is not in that group
            os.chown(source, -1, target.stat().st_gid)
        source.chmod(_get_mode_for_group(target, source.stat().st_gid))
    elif new_file_mode:
        source.chmod(new_file_mode)
    sync_path(source)
    source.replace(target)
    sync_path(target.parent)


def write_atomically(target: Path, content: bytes, mode: int = 0o666) -> None:
    """Replace `target` with `content`. `mode`, less the umask, applies only to a new file."""
    partial = target.with_name(f".{target.name}{PARTIAL_SUFFIX}")
    try:
        partial.touch(get_mode(target) if target.exists() else mode)
        partial.write_bytes(content)
        replace_durably(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def append_durably(target: Path, content: bytes) -> None:
    """Append `content` to `target`. A crash may leave only a prefix of it."""
    with target.open("ab") as file:
        file.write(content)
        file.flush()
        sync_descriptor(file.fileno())


def remove_partial_writes(directory: Path) -> None:
    """Delete what an interrupted `write_atomically` left. No other process may be writing to `directory`."""
    for partial in directory.glob(f".*{PARTIAL_SUFFIX}"):
        partial.unlink()


def get_mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def compute_new_file_mode(input_paths: Iterable[Path]) -> int:
    """Return the mode for a file made from `input_paths`: the umask's, narrowed to the most restrictive input."""
    # os.umask can only be read by changing it, which would affect other threads.
    with TemporaryDirectory() as directory:
        probe = Path(directory, "probe")
        probe.touch()
        return narrow_mode(get_mode(probe), os.getegid(), input_paths)


def narrow_mode(mode: int, group_id: int, input_paths: Iterable[Path]) -> int:
    """Return `mode`, for a file of `group_id`, without the access that any of `input_paths` denies other accounts."""
    for path in input_paths:
        mode &= _get_mode_for_group(path, group_id)
    return mode | PRIVATE_FILE_MODE


def _get_mode_for_group(path: Path, group_id: int) -> int:
    """Return the mode of `path` for a file of `group_id`. A different group gets no more access than everyone has."""
    mode = get_mode(path)
    return mode if path.stat().st_gid == group_id else mode & (~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3)


def create_private_directory(path: Path) -> Path:
    """Create `path` if it is missing, make it accessible to its owner alone, and return it."""
    path.mkdir(PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
    if get_mode(path) != PRIVATE_DIRECTORY_MODE:
        path.chmod(PRIVATE_DIRECTORY_MODE)
    return path
