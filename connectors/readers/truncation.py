"""Detection of a delimited file that was cut in the middle of a line, which would still parse."""

from connectors.batch import PartitionState


def create_file_state(byte_count: int, ends_with_newline: bool) -> PartitionState:
    return {"byte_count": byte_count, "ends_with_newline": ends_with_newline}


def is_truncated(previous: PartitionState, current: PartitionState) -> bool:
    """Return whether a file ended in a newline, got shorter and no longer does, given two of its batches' states."""
    match previous, current:
        case (
            {"ends_with_newline": True, "byte_count": int(previous_size)},
            {"ends_with_newline": False, "byte_count": int(current_size)},
        ):
            return current_size < previous_size
    return False
