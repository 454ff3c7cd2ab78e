"""Hashes of the installed code, so that nothing that was parsed or computed outlives the code that produced it."""

from functools import cache
from pathlib import Path

from xxhash import xxh3_128

ROOT_DIRECTORY = Path(__file__).parents[2]


@cache
def hash_code(*packages: str) -> str:
    """Return a hash of the Python and SQL files in the top-level directories named by `packages`."""
    digest = xxh3_128()
    for package in packages:
        for path in sorted((ROOT_DIRECTORY / package).rglob("*")):
            if path.suffix in (".py", ".sql"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
