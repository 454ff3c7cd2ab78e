"""Database URLs, which come only from the environment. No message or repr contains any part of one."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from connectors.errors import SourceError, TemporaryError
from connectors.redact import MASK
from connectors.settings import Settings


def _check_variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable that holds the URL, such as SHOP_DB, not its value")
    return name


VariableName = Annotated[str, AfterValidator(_check_variable_name)]


@dataclass(frozen=True)
class PostgresqlUrl:
    variable: str
    secret: str = field(repr=False)


@dataclass(frozen=True)
class DatabaseFile:
    variable: str
    engine: Literal["sqlite", "duckdb"]
    path: Path = field(repr=False)


DatabaseUrl = PostgresqlUrl | DatabaseFile


def read_database_url(settings: Settings, variable: str) -> DatabaseUrl:
    """Parse the URL in the environment variable `variable`, resolving a relative path against `settings`.

    Raises:
        SourceError: The variable is unset or does not hold a supported URL.
    """
    url = os.environ.get(variable, "").strip()
    if not url:
        raise SourceError(f"The environment variable {variable} is not set. Set it to the database's URL.")
    scheme, _, location = url.partition("://")
    match scheme.lower().partition("+")[0]:  # SQLAlchemy's URLs name a driver, as in postgresql+psycopg
        case "postgresql" | "postgres":
            return PostgresqlUrl(variable, f"postgresql://{location}")
        case "sqlite" if location:
            return DatabaseFile(variable, "sqlite", _resolve_location(settings, location))
        case "duckdb" if location:
            return DatabaseFile(variable, "duckdb", _resolve_location(settings, location))
    raise SourceError(f"{variable} must hold a URL that starts with postgresql://, sqlite:/// or duckdb:///.")


def create_database_error(url: DatabaseUrl, message: str, *, is_temporary: bool = False) -> SourceError:
    """Return the exception for a driver's error `message`, with a database file's path masked."""
    if isinstance(url, DatabaseFile):
        message = message.replace(str(url.path.resolve()), MASK).replace(str(url.path), MASK)
    first_line = message.strip().partition("\n")[0].rstrip(".")
    error_type = TemporaryError if is_temporary else SourceError
    return error_type(f"The database in {url.variable} returned an error: {first_line}.")


def _resolve_location(settings: Settings, location: str) -> Path:
    """Resolve `/data/shop.db`, which is relative in SQLAlchemy's URLs and absolute in file URLs."""
    relative_path = settings.resolve_path(location.removeprefix("/"))
    return relative_path if relative_path.parent.is_dir() else settings.resolve_path(location)
