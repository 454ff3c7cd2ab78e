"""Masks the feed keys that format 1 left in the messages of its runs."""

from typing import Any

from pipelines.config.loading import redact_urls
from pipelines.warehouse.migrations.cursors import migrate_source_name


def redact_messages(record: dict[str, Any]) -> dict[str, Any]:
    """Return the format 1 run `record` with a mask over each token in the URLs of its messages."""
    source_errors = record["source_errors"] or {}
    return record | {
        "error": record["error"] and redact_urls(record["error"]),
        "notes": list(map(redact_urls, record["notes"] or [])),
        "source_errors": {migrate_source_name(name): redact_urls(error) for name, error in source_errors.items()},
    }
