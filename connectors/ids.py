"""The canonical form of user and item ids."""

import re
import unicodedata

# A data frame stores an integer column that has a missing value as floats, and saves id 1 as `1.0`.
FLOAT_ID_PATTERN = r"^(-?[0-9]+)\.0$"


def normalize_id(raw_id: str) -> str:
    """Return `raw_id` trimmed and in NFC, with `1.0` written as `1`. Case and leading zeros are preserved."""
    return re.sub(FLOAT_ID_PATTERN, r"\1", unicodedata.normalize("NFC", raw_id.strip()))
