"""Reads tastebud.toml, and describes what is wrong with an invalid one."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from connectors.errors import TastebudError
from connectors.redact import redact_address, redact_secrets
from connectors.registry import Source
from connectors.settings import Settings
from connectors.text import decode_text
from pipelines.common.files import PRIVATE_FILE_MODE, get_mode
from pipelines.config.dataset import DatasetConfig
from pipelines.config.exports import ExportConfig

CONFIG_NAME = "tastebud.toml"
URL_PATTERN = re.compile(r"https?://\S+")


class ProjectConfig(Settings):
    datasets: dict[str, DatasetConfig] = Field(default_factory=dict)

    @field_validator("datasets", mode="before")
    @classmethod
    def _assign_names(cls, datasets: object) -> object:
        if not isinstance(datasets, dict):
            return datasets
        if len({name.casefold() for name in datasets}) < len(datasets):
            raise ValueError("two names differ only in case, and would share a file on macOS")
        for name, keys in datasets.items():
            if isinstance(keys, dict) and "name" in keys:
                raise ValueError(f"{name}.name is not a known key: the name of a dataset is that of its table")
        return {name: keys | {"name": name} if isinstance(keys, dict) else keys for name, keys in datasets.items()}

    def get_dataset(self, name: str) -> DatasetConfig:
        """Return the dataset `name`, or raise TastebudError listing those that exist."""
        if name not in self.datasets:
            known = ", ".join(self.datasets) or "none yet; use `tastebud add`"
            raise TastebudError(f"There is no dataset {name}.{suggest_name(name, self.datasets)} Datasets: {known}.")
        return self.datasets[name]


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), str(path))


def load_config(path: Path) -> ProjectConfig:
    """Read and validate the config at `path`. Raises TastebudError, naming each invalid key."""
    if not path.is_file():
        raise TastebudError(f"There is no {path}. Start one with `tastebud add`, or try `tastebud demo`.")
    text = read_text(path)
    protect_config(path, text)
    return parse_config(text, path)


def has_secret(text: str) -> bool:
    return redact_urls(redact_secrets(text)) != text


def redact_urls(text: str) -> str:
    """Return `text` with a mask over each token in its URLs."""
    return URL_PATTERN.sub(lambda url: redact_address(url[0]), text)


def protect_config(path: Path, text: str) -> None:
    """Make the file at `path` private to its owner if `text` holds a secret, such as a feed's token."""
    with suppress(OSError):  # it may be new, another account's, or on a read-only file system
        if get_mode(path) & ~PRIVATE_FILE_MODE and has_secret(text):
            path.chmod(get_mode(path) & PRIVATE_FILE_MODE)


def parse_config(text: str, path: Path) -> ProjectConfig:
    context = {"directory": path.absolute().parent, "config_path": path.absolute()}
    try:
        return ProjectConfig.model_validate(tomllib.loads(text), context=context)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TastebudError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        messages = [f"{path}: {describe_validation_error(details)}" for details in error.errors()]
        raise TastebudError("\n".join(messages)) from None


def describe_validation_error(details: ErrorDetails) -> str:
    """Return a sentence that names the key in `details`, and suggests the nearest valid key for an unknown one."""
    location = details["loc"]
    key_path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if details["type"] != "extra_forbidden":
        return f"{key_path}: {details['msg'].removeprefix('Value error, ')}."
    return f"{key_path} is not a known key.{suggest_name(str(location[-1]), _find_model(location).model_fields)}"


def _find_model(location: tuple[int | str, ...]) -> type[BaseModel]:
    """Return the model of the table that holds the key at `location`."""
    match location:
        case [_]:
            return ProjectConfig
        case ["datasets", _, _]:
            return DatasetConfig
        case [*_, "exports", int(), _]:
            return ExportConfig
    return next(model for model in get_args(get_args(Source)[0]) if model.model_fields["type"].default == location[-2])


def suggest_name(name: str, choices: Iterable[str]) -> str:
    """Return " Did you mean X?" for the nearest of `choices`, or "" if none is near."""
    nearest = get_close_matches(name.lower(), list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]}?" if nearest else ""
