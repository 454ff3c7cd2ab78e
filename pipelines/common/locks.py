"""Lock files. A lock ends with its process, and can be tested without being acquired."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def acquire_lock(lock_path: Path) -> Iterator[None]:
    """Hold the exclusive lock at `lock_path`, blocking until it is free."""
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    with lock_path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_locked(lock_path: Path) -> bool:
    try:
        with lock_path.open() as file:
            # A shared lock, so that two concurrent tests do not mistake each other for the owner.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
