"""Finds the files of counts that are copies of another file, whose rows would otherwise be added twice."""

from collections.abc import Iterable
from dataclasses import replace

from pipelines.warehouse.stored_state import StoredSource

MIN_ROWS_WITHIN_SOURCE = 20  # two shorter files of one source, such as two days' purchases, can be equal by chance


def remove_file_copies(source: StoredSource, earlier_sources: Iterable[StoredSource]) -> tuple[StoredSource, list[str]]:
    """Return `source` without the partitions that repeat an earlier one byte for byte, and a note for each."""
    originals = {
        (partition.content_hash, partition.state.get("parser_hash")): partition.name or other.name
        for other in earlier_sources
        for partition in other.partitions
    }
    partitions, notes = [], []
    for partition in source.partitions:
        key, name = (partition.content_hash, partition.state.get("parser_hash")), partition.name or source.name
        if all(key) and key in originals:
            notes.append(f"{name} is a copy of {originals[key]}, so its rows count once.")
            continue
        partitions.append(partition)
        if partition.row_count >= MIN_ROWS_WITHIN_SOURCE:
            originals[key] = name
    return replace(source, partitions=tuple(partitions)), notes
