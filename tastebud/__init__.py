"""Recommendations from a data frame (`fit_dataset`) or from a project's config (`open_dataset`)."""

from importlib import import_module
from typing import TYPE_CHECKING

from connectors.errors import TastebudError
from pipelines.services.errors import InvalidArgumentError, NotFoundError

if TYPE_CHECKING:
    from pipelines.api.dataset import Dataset, open_dataset
    from pipelines.api.fitting import fit_dataset

__all__ = ["Dataset", "InvalidArgumentError", "NotFoundError", "TastebudError", "fit_dataset", "open_dataset"]

# Imported on first use, because DuckDB, Arrow and pydantic take half a second to load.
_MODULE_BY_NAME = {"Dataset": "dataset", "open_dataset": "dataset", "fit_dataset": "fitting"}


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"pipelines.api.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
