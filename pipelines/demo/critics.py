"""The seven critics of Toby Segaran's Programming Collective Intelligence, chapter 2 (a few ratings differ)."""

import shutil
from pathlib import Path

EXAMPLE_USER = "Matt"
RATINGS = Path(__file__).with_name("critics.csv")


def write_sample(directory: Path) -> list[dict[str, str]]:
    shutil.copyfile(RATINGS, directory / RATINGS.name)
    return [{"type": "table", "path": RATINGS.name}]
