"""The errors that are reported to the user as a message."""


class TastebudError(Exception):
    """Its message names the cause and the fix, holds no secret, and is shown without a traceback."""


class SourceError(TastebudError):
    """One source could not be read. The dataset's other sources are still read."""


class TemporaryError(SourceError):
    """A failure that a retry may not repeat."""
