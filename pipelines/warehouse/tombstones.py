"""The forgotten users of a dataset, known only by hashes, and the removal of their rows."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import Batch
from connectors.ids import normalize_id
from pipelines.common.files import create_private_directory, write_atomically
from pipelines.common.sql import Connection, insert_rows
from pipelines.config.dataset import DatasetConfig
from pipelines.warehouse.id_columns import compact_ids, has_catalogue, list_used_item_ids

# Batch fields and the internal tables of the same names. Services ignore the case of a name; in a table, ann and Ann
# are two users.
CASE_INSENSITIVE_TABLES = ("plays", "play_totals", "track_totals", "bookmarks", "privacy_flags")
CASE_SENSITIVE_TABLES = ("baskets", "film_ratings")
NON_USER_ENTITY_TYPES = ("artist", "feed", "tag", "url")


@dataclass(frozen=True)
class Tombstones:
    hashes: frozenset[str]

    def has_id(self, user_id: str) -> bool:
        """Return whether the user with exactly this id is forgotten."""
        return any(hash_text(f"id {spelling}") in self.hashes for spelling in _list_spellings(user_id))

    def has_name(self, name: str) -> bool:
        """Return whether a user with this name, in any letter case, is forgotten."""
        return any(hash_text(f"name {spelling.lower()}") in self.hashes for spelling in _list_spellings(name))

    def filter_batch(self, batch: Batch) -> Batch:
        """Return `batch` without the forgotten users. Call it before storing: a deleted row's bytes stay in a file."""
        if not self.hashes:
            return batch
        filtered = replace(
            batch,
            **{name: _filter_rows(getattr(batch, name), matches) for name, matches in self._get_matchers().items()},
            interactions=self.filter_interactions(batch.interactions),
            replaced_users=[user for user in batch.replaced_users if not self.has_name(user)],
            cursor={key: value for key, value in batch.cursor.items() if not self.has_cursor_entry(*key)},
        )
        if not len(batch.items) or has_catalogue(batch):
            return filtered
        # The title of an item that only they had came with their rows.
        return replace(
            filtered, items=batch.items.filter(pc.is_in(batch.items["item_id"], list_used_item_ids(filtered)))
        )

    def has_cursor_entry(self, entity_type: str, name: str) -> bool:
        return entity_type not in NON_USER_ENTITY_TYPES and self.has_name(name)

    def filter_interactions(self, rows: pa.Table) -> pa.Table:
        if not self.hashes or not len(rows):
            return rows
        remaining = _filter_rows(rows, self.has_id)
        return rows if len(remaining) == len(rows) else compact_ids(remaining)

    def delete_stored_rows(self, connection: Connection) -> None:
        """Delete the forgotten users from the persistent tables, and store the hashes."""
        if self.hashes:
            matchers = {f"internal.{name}": matches for name, matches in self._get_matchers().items()}
            for table, matches in (matchers | {"dismissals": self.has_id}).items():
                user_ids = connection.table(table).project("user_id").distinct().to_arrow_table()["user_id"]
                forgotten = list(filter(matches, user_ids.drop_null().to_pylist()))
                connection.execute(f"DELETE FROM {table} WHERE user_id IN (SELECT unnest(?::VARCHAR[]))", [forgotten])
        connection.execute("DELETE FROM internal.tombstones")
        insert_rows(connection, "internal.tombstones", pa.table({"hash": pa.array(sorted(self.hashes), pa.string())}))

    def _get_matchers(self) -> dict[str, Callable[[str], bool]]:
        return dict.fromkeys(CASE_INSENSITIVE_TABLES, self.has_name) | dict.fromkeys(CASE_SENSITIVE_TABLES, self.has_id)


def add_tombstone(dataset: DatasetConfig, user_id: str) -> None:
    """Record durably that `user_id` is forgotten. It needs no lock, and the next publish removes their rows."""
    user_id = normalize_id(user_id)
    _write_hashes(dataset, [hash_text(f"id {user_id}"), hash_text(f"name {user_id.lower()}")])


def read_tombstones(dataset: DatasetConfig, published_hashes: Iterable[str]) -> Tombstones:
    """Return the hashes of the published file and of the state directory. Losing either brings no user back."""
    return Tombstones(frozenset(published_hashes) | _list_hashes(dataset.work_directory))


def sync_tombstones(dataset: DatasetConfig, published_hashes: frozenset[str]) -> Tombstones:
    """Complete the hashes in the state directory, and return them. Call it while holding the run lock.

    A dataset with no file yet inherits those of any other that has read one of its sources, so that renaming a
    dataset brings no user back.
    """
    hashes, source_hashes = set(published_hashes), {hash_text(source.name) for source in dataset.sources}
    if not dataset.file.exists():
        for path in dataset.work_directory.parent.glob("*/source_hashes"):
            if source_hashes.intersection(path.read_text().split()):
                hashes |= _list_hashes(path.parent)
    _write_hashes(dataset, hashes - _list_hashes(dataset.work_directory))
    tombstones = read_tombstones(dataset, published_hashes)
    if tombstones.hashes:
        write_atomically(dataset.work_directory / "source_hashes", "\n".join(sorted(source_hashes)).encode())
    return tombstones


def hash_text(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _list_spellings(user_id: str) -> set[str]:
    """Format 1 hashed an id as its source spelled it, so every spelling that gives the same id must match."""
    normalized = normalize_id(user_id)
    spellings = {user_id, normalized, unicodedata.normalize("NFD", normalized)}
    return spellings | {f"{normalized}.0"} if normalized.lstrip("-").isdigit() else spellings


def _list_hashes(work_directory: Path) -> set[str]:
    return {path.name for path in work_directory.glob("tombstones/[!.]*")}


def _write_hashes(dataset: DatasetConfig, hashes: Iterable[str]) -> None:
    create_private_directory(dataset.state_directory)
    for digest in hashes:
        write_atomically(create_private_directory(dataset.work_directory / "tombstones") / digest, b"")


def _filter_rows(rows: pa.Table, is_forgotten: Callable[[str], bool]) -> pa.Table:
    user_ids = pa.array(filter(is_forgotten, rows["user_id"].unique().drop_null().to_pylist()), pa.string())
    return rows.filter(pc.invert(pc.is_in(rows["user_id"], user_ids))) if len(user_ids) else rows
