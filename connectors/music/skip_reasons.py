"""The keys of `Batch.skipped` that several music sources use."""

from connectors.batch import MAX_FIELD_LENGTH

NAME_TOO_LONG = f"a name over {MAX_FIELD_LENGTH:,} characters"
NO_ARTIST = "no artist named"
