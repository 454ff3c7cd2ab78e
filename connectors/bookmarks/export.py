"""The connector of a `bookmarks` source that reads an export."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from connectors.batch import Batch, PartitionState
from connectors.bookmarks.files import read_export
from connectors.bookmarks.rows import Document, build_batch
from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import SourceError
from connectors.protocols import Partition
from connectors.settings import Kind


@dataclass(frozen=True)
class BookmarkExportConnector:
    source: BookmarksSource

    def inspect_source(self) -> Kind:
        _ = self._document
        return "counts"

    def list_partitions(self) -> list[Partition]:
        return [Partition("", [self._path])]

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        source, document = self.source, self._document
        owner = source.user or document.owner
        # A saved feed of several authors was public. One person's feed or export may not have been.
        is_shared = source.shared or len({bookmark.user for bookmark in document.bookmarks} - {""}) > 1
        owned = replace(document, owner=owner or self._path.stem)
        batch = build_batch(owned, include_private=source.include_private, is_shared=is_shared)
        if not owner and not all(bookmark.user for bookmark in document.bookmarks):
            batch.notes.append(
                f"The bookmarks in {source.path} belong to the user {owned.owner}. For another name, pass --user NAME."
            )
        if len(batch.bookmarks) and not is_shared and not len(batch.privacy_flags):
            batch.notes.append(
                f"The bookmarks in {source.path} are private: they inform only their owner's results. "
                "To recommend them to other users, add the file with --shared."
            )
        yield batch

    @property
    def _path(self) -> Path:
        path = self.source.resolve_path(self.source.path or "")
        if path.is_dir():
            raise SourceError(f"{path} is a directory. Add each export in it, with its --user.")
        if not path.is_file():
            raise SourceError(f"There is no file {path}. Give a bookmark export, or a feed's http(s) address.")
        return path

    @cached_property
    def _document(self) -> Document:
        return read_export(self._path, self.source.date_order)
