"""The keys of a `[[datasets.NAME.exports]]` table."""

from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from connectors.database.urls import VariableName
from connectors.settings import Name, Settings


class ExportConfig(Settings):
    """One destination: the database whose URL is in the variable `url_env`, or the Parquet directory `path`."""

    url_env: VariableName | None = None
    path: Name | None = None
    tables: list[Name] = Field(["recommendations"], min_length=1)
    prefix: Annotated[str, StringConstraints(pattern=r"^[\w-]*$")] = ""

    @model_validator(mode="after")
    def _check_keys(self) -> "ExportConfig":
        if bool(self.url_env) == bool(self.path):
            raise ValueError("give exactly one of url_env (a database) and path (a directory of Parquet files)")
        if "://" in (self.path or ""):
            raise ValueError(
                "path is a local directory; for a database, put its URL in the variable that url_env names"
            )
        if duplicates := [name for name, count in Counter(map(str.lower, self.tables)).items() if count > 1]:
            raise ValueError(f"tables lists {duplicates[0]} twice")
        return self

    @property
    def name(self) -> str:
        """The destination as run records show it, such as `SHOP_DB (tastebud_*)`. It holds no secret."""
        location = self.url_env or f"{self.normalize_path(self.path or '')}/"
        return f"{location} ({self.prefix}*)" if self.prefix else location


def _check_distinct(exports: list[ExportConfig]) -> list[ExportConfig]:
    for name, count in Counter(export.name for export in exports).items():
        if count > 1:
            raise ValueError(f"the destination {name} is listed twice; list all its tables in one entry")
    return exports


Exports = Annotated[list[ExportConfig], AfterValidator(_check_distinct)]
