"""The demo's samples. Each writes input files for a real connector."""

from pathlib import Path
from typing import Protocol

from pipelines.demo import bookmarks, critics, movies, music, shop


class Sample(Protocol):
    """The interface of a sample's module."""

    EXAMPLE_USER: str  # the user whose recommendations the demo prints

    def write_sample(self, directory: Path) -> list[dict[str, str]]:
        """Write the input files to `directory`, and return the config entries of their sources."""


SAMPLES: dict[str, Sample] = {
    "movies": movies,  # first, so that the dashboard opens on it
    "critics": critics,
    "music": music,
    "bookmarks": bookmarks,
    "shop": shop,
}
