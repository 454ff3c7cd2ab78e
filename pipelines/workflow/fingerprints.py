"""Hashes that tell whether a partition's files have changed, or are another partition's too."""

from collections.abc import Iterable
from pathlib import Path

from xxhash import xxh3_128, xxh3_128_hexdigest

from connectors.protocols import Partition
from connectors.registry import Source
from pipelines.warehouse.stored_state import StoredPartition

HASH_BLOCK_BYTES = 2**20


def identify_files(source: Source, partition: Partition) -> str:
    """Return a value that two partitions share if they read the same files in the same way, under any path."""
    inodes = [(stat.st_dev, stat.st_ino) for stat in map(Path.stat, partition.paths)]
    return f"{inodes}{source.model_dump_json(exclude={'path', 'paths'})}"


def fingerprint_files(partition: Partition, known: StoredPartition | None) -> StoredPartition:
    """Return the partition's hashes. Its contents are read only if the metadata differs from that of `known`."""
    metadata_hash = hash_metadata(partition.paths)
    if not partition.paths:
        return StoredPartition(partition.name, metadata_hash)
    content_hash = (
        known.content_hash if known and known.metadata_hash == metadata_hash else _hash_contents(partition.paths)
    )
    return StoredPartition(partition.name, metadata_hash, content_hash)


def hash_metadata(paths: Iterable[Path]) -> str:
    metadata = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for stat in map(Path.stat, paths)]
    return xxh3_128_hexdigest(str(metadata).encode())


def _hash_contents(paths: Iterable[Path]) -> str:
    digest = xxh3_128()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(HASH_BLOCK_BYTES):
                digest.update(block)
        digest.update(b"end of file")
    return digest.hexdigest()
