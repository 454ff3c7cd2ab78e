"""What `tastebud serve` shares with other commands: its lock, and which datasets are paused in Prefect."""

from pathlib import Path

from pipelines.common.files import write_atomically
from pipelines.common.locks import is_locked

SERVE_LOCK_NAME = "serve.lock"
PAUSED_LIST_NAME = "paused-datasets"


def is_served(state_directory: Path) -> bool:
    return is_locked(state_directory / SERVE_LOCK_NAME)


def read_paused_datasets(state_directory: Path) -> set[str]:
    """Return the names of the datasets that `serve` last saw paused. They stay paused when it restarts."""
    path = state_directory / PAUSED_LIST_NAME
    return set(path.read_text(encoding="utf-8").split()) if path.exists() else set()


def write_paused_datasets(state_directory: Path, names: set[str]) -> None:
    if names != read_paused_datasets(state_directory):
        write_atomically(state_directory / PAUSED_LIST_NAME, "\n".join(sorted(names)).encode())
