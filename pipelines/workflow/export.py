"""The export step: copies tables of the published file to one destination."""

import duckdb

from connectors.errors import TastebudError
from pipelines.common.files import compute_new_file_mode
from pipelines.config.dataset import DatasetConfig
from pipelines.config.exports import ExportConfig
from pipelines.exports.writer import write_export
from pipelines.warehouse.published import get_file_version, open_read_only


def export_tables(dataset: DatasetConfig, export: ExportConfig) -> str:
    """Bring `export` up to date with the published file, and return a summary. The caller holds the run lock.

    Raises:
        TastebudError: The destination is unchanged. It is a TemporaryError if a retry may succeed.
    """
    with open_read_only(dataset) as connection:
        # Unlike a run id, this also changes when a client edits its own tables or a backup is restored.
        version = str(get_file_version(dataset.file))
        mode = compute_new_file_mode([dataset.file])
        try:
            return write_export(connection, export, dataset_name=dataset.name, version=version, mode=mode)
        except duckdb.Error as error:
            raise TastebudError(f"A table or view cannot be read: {str(error).splitlines()[0]}") from None
