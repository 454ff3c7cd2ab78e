"""Keeps a dataset from giving an account more access to a source's rows than the source's files do."""

from pipelines.common.files import PRIVATE_FILE_MODE, compute_new_file_mode, get_mode, narrow_mode
from pipelines.warehouse.stored_state import StoredState
from pipelines.workflow.check import RunContext
from pipelines.workflow.ingest import SourceUpdate


def compute_dataset_mode(context: RunContext, updates: list[SourceUpdate]) -> int:
    """Return the mode for a dataset that has no file yet."""
    return compute_new_file_mode(
        [*context.dataset.config_paths, *(path for update in updates for path in update.paths)]
    )


def restrict_published_file(context: RunContext, updates: list[SourceUpdate]) -> list[str]:
    """Narrow the published file's mode to that of each newly added source. Returns a note if the mode changed."""
    dataset = context.dataset
    if not dataset.file.exists():
        return []
    added = [update for update in updates if _is_first_read(context.previous, update.source.name)]
    # A feed has no file, but its token is in the config.
    paths = [path for update in added for path in (dataset.config_paths if update.source.is_crawl else update.paths)]
    old_mode = get_mode(dataset.file) | PRIVATE_FILE_MODE
    new_mode = narrow_mode(old_mode, dataset.file.stat().st_gid, paths)
    if new_mode == old_mode:
        return []
    dataset.file.chmod(new_mode)
    return [f"{dataset.file.name} now has mode {new_mode:04o}, to match its sources. Use chmod to share it again."]


def _is_first_read(previous: StoredState, source_name: str) -> bool:
    """A source of a format 1 file, which has no code hashes, counts as new: that format ignored modes."""
    stored = previous.sources.get(source_name)
    return not stored or not (previous.code_hash if stored.is_crawl else stored.code_hash)
