"""Helpers for the tests of the sources that have one partition."""

from tests.connectors.files.helpers import to_tuples, validate_batch, write_file


def write_files(directory, files):
    """Write `files`, a dict of text or bytes by relative path, into `directory`."""
    for name, content in files.items():
        write_file(directory / name, content)


def add_prefix(files, prefix):
    """Return `files` in the directory `prefix`, with the metadata files that macOS adds to a zip."""
    return {f"{prefix}/{name}": content for name, content in files.items()} | {
        f"__MACOSX/{prefix}/._{name}": "" for name in files
    }


def create_connector(source_type, directory, path, **options):
    return source_type.model_validate({"path": path, **options}, context={"directory": directory}).create_connector()


def read_batch(connector):
    [batch] = connector.read_partitions({})
    return validate_batch(batch)


def list_rows(table, *columns):
    return to_tuples(table.select(columns or table.column_names))
