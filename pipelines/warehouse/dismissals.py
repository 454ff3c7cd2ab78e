"""Dismissals and undos that have not been published yet.

They are stored in the state directory, one file per user, under a lock of their own that no run holds for long.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from connectors.errors import TastebudError
from pipelines.common.files import create_private_directory, remove_partial_writes, write_atomically
from pipelines.common.locks import acquire_lock
from pipelines.common.sql import Connection, execute_script
from pipelines.config.dataset import DatasetConfig


class DismissalChange(NamedTuple):
    """The latest state of one user and item. `dismissed_at` is in UTC, or None for an undo."""

    user_id: str
    item_id: str
    dismissed_at: datetime | None


class DismissalLog:
    """The pending changes of one dataset. Safe to use from several threads and processes."""

    def __init__(self, dataset: DatasetConfig) -> None:
        self._state_directory = dataset.state_directory
        self.directory = dataset.work_directory / "dismissals"  # its modification time changes with every write

    def record_change(self, change: DismissalChange) -> None:
        """Store `change` durably, replacing any pending change of the same user and item."""
        with self._acquire_lock():
            others = [stored for stored in self.read_changes([change.user_id]) if stored.item_id != change.item_id]
            self._write_changes(change.user_id, [*others, change])

    def has_changes(self) -> bool:
        return bool(self._list_files())

    def read_changes(self, user_ids: Collection[str] | None = None) -> list[DismissalChange]:
        """Return the pending changes of `user_ids`, or of all users."""
        paths = self._list_files() if user_ids is None else map(self._get_path, user_ids)
        return [change for path in paths for change in _read_file(path)]

    def clear_changes(self, published: Sequence[DismissalChange]) -> None:
        """Delete the changes in `published`, keeping any that was recorded since they were read."""
        changes_by_user = defaultdict(set)
        for change in published:
            changes_by_user[change.user_id].add(change)
        for user_id, changes in changes_by_user.items():
            with self._acquire_lock():
                remaining = [stored for stored in self.read_changes([user_id]) if stored not in changes]
                self._write_changes(user_id, remaining)

    def erase_users(self, is_forgotten: Callable[[str], bool]) -> None:
        """Delete the pending changes of every user id for which `is_forgotten` returns true."""
        if self.directory.exists():
            with self._acquire_lock():
                remove_partial_writes(self.directory)
                for user_id in filter(is_forgotten, {change.user_id for change in self.read_changes()}):
                    self._write_changes(user_id, [])

    @contextmanager
    def _acquire_lock(self) -> Iterator[None]:
        create_private_directory(self._state_directory)
        with acquire_lock(self.directory / "lock"):
            yield

    def _list_files(self) -> list[Path]:
        return sorted(self.directory.glob("[!.]*.json"))

    def _get_path(self, user_id: str) -> Path:
        return self.directory / f"{sha256(user_id.encode()).hexdigest()}.json"

    def _write_changes(self, user_id: str, changes: list[DismissalChange]) -> None:
        if changes:
            write_atomically(self._get_path(user_id), _get_adapter().dump_json(changes))
        else:
            self._get_path(user_id).unlink(missing_ok=True)


@cache
def _get_adapter() -> TypeAdapter[list[DismissalChange]]:
    return TypeAdapter(list[DismissalChange])


def _read_file(path: Path) -> list[DismissalChange]:
    try:
        content = path.read_bytes()
    except (FileNotFoundError, PermissionError):  # another account may read the dataset but not its state directory
        return []
    try:
        return _get_adapter().validate_json(content)
    except ValidationError:
        raise TastebudError(f"{path} is damaged. Delete it to discard one user's unpublished dismissals.") from None


def merge_dismissals(connection: Connection, changes: Sequence[DismissalChange]) -> None:
    """Apply `changes` to the `dismissals` table of `connection`."""
    if changes:
        user_ids, item_ids, times = map(list, zip(*changes, strict=True))
        execute_script(connection, "load/merge_dismissals", user_ids=user_ids, item_ids=item_ids, times=times)


@contextmanager
def apply_pending_changes(
    connection: Connection, user_ids: Collection[str], changes: Sequence[DismissalChange]
) -> Iterator[None]:
    """Make queries about `user_ids` on a read-only `connection` see `dismissals` as if `changes` were published."""
    if not changes:
        yield
        return
    execute_script(connection, "queries/shadow_dismissals", user_ids=list(user_ids))
    try:
        merge_dismissals(connection, changes)
        yield
    finally:
        connection.execute("DROP TABLE temp.dismissals")
