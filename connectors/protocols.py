"""The two interfaces through which the workflow reads a source. Methods raise SourceError on failure."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from connectors.batch import Batch, Cursor, PartitionState
from connectors.settings import Kind, Level


class Partition(NamedTuple):
    """A part of a source that is read and replaced as a whole, such as one file of a glob."""

    name: str  # stable across runs and across moves of the project; "" if the source has only one partition
    paths: list[Path]  # read again when one of these changes; with none, on every run
    database_path: Path | None = None  # a database file that a query reads; like `paths`, it limits the dataset's mode


@runtime_checkable
class SnapshotConnector(Protocol):
    """A source that can be read again in full: files, or a query."""

    def inspect_source(self) -> Kind:
        """Validate the source as far as `tastebud add` should, and return the kind of its values."""

    def list_partitions(self) -> list[Partition]:
        """Return the current partitions in row order. Rows of a partition that is no longer listed are deleted."""

    def read_partitions(self, unchanged: Mapping[str, PartitionState]) -> Iterator[Batch]:
        """Yield one batch for each partition that is not in `unchanged`, and for any other that must be replaced.

        `unchanged` maps a partition's name to the `state` of its stored batch. This method is called only if a
        partition was added, changed or removed, or has no paths.
        """


@runtime_checkable
class CrawlConnector(Protocol):
    """A service that is read incrementally, so that its rows accumulate across runs."""

    def inspect_source(self) -> Kind:
        """Validate the source without a request, and return the kind of its values."""

    def crawl_batches(self, cursor: Cursor, is_forgotten: Callable[[str], bool], level: Level) -> Iterator[Batch]:
        """Yield what the service holds beyond `cursor`, requesting nothing about a user who `is_forgotten`."""


Connector = SnapshotConnector | CrawlConnector
