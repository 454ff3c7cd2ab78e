"""Base classes and field types for the tables of tastebud.toml. Every command imports this, so it stays light."""

import os
import re
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

if TYPE_CHECKING:
    from connectors.protocols import Connector

STATE_DIRECTORY_NAME = ".tastebud"
DEFAULT_USER = "me"  # the owner of a personal export


def expand_home(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  pathlib's raises on a name such as ~ratings.csv


def _check_web_address(url: str) -> str:
    if not re.match(r"https?://[^/?#]", url, re.IGNORECASE):
        raise ValueError("an address starts with http:// or https:// and a host")
    return url


DateOrder = Literal["dmy", "mdy"]
Kind = Literal["ratings", "counts"]
Level = Literal["artist", "track"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
WebAddress = Annotated[Name, AfterValidator(_check_web_address)]


class Settings(BaseModel):
    """A table of the config. Validate it with `context={"directory": ...}`, the directory of the config file."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )
    _directory: Path = PrivateAttr(Path())

    @model_validator(mode="after")
    def _store_directory(self, info: ValidationInfo) -> "Settings":
        if info.context:
            self._directory = info.context["directory"]
        return self

    def resolve_path(self, path: str) -> Path:
        """Return `path` relative to the config's directory, with `~` expanded."""
        return self._directory / expand_home(path)

    def normalize_path(self, path: str) -> str:
        """Return the canonical spelling of `path`, so that `./a.csv` and `a.csv` name one source."""
        resolved = Path(os.path.normpath(self.resolve_path(path)))
        return str(resolved.relative_to(self._directory) if resolved.is_relative_to(self._directory) else resolved)

    @property
    def state_directory(self) -> Path:
        return self._directory / STATE_DIRECTORY_NAME


class SourceSettings(Settings):
    """One entry of a dataset's `sources`. A subclass adds a literal `type` field."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name under which the source's rows are stored: its type and location, with no secret."""

    @abstractmethod
    def create_connector(self) -> "Connector":
        """Import and return the connector for these settings."""


class CrawlSettings(SourceSettings):
    calls_per_run: int = Field(300, ge=1, le=1_000_000)
    requests_per_second: float = Field(1, ge=0)  # 0 disables rate limiting, for a server of one's own
