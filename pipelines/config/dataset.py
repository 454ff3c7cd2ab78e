"""The keys of a `[datasets.NAME]` table, and their defaults."""

import json
import os
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import ByteSize, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from connectors.movielens.settings import MovieLensSource
from connectors.registry import Source
from connectors.settings import Level, Settings
from pipelines.config.exports import Exports, VariableName
from pipelines.config.models import MODEL_NAMES
from pipelines.config.schedule import check_schedule, check_timezone

MAX_LIST_LENGTH = 10_000
DATASET_NAME = re.compile(r"[^\W_][\w-]{0,62}")
RESERVED_NAMES = {
    "information_schema",
    "internal",
    "main",
    "memory",
    "pg_catalog",
    "previous",
    "system",
    "temp",
}
# These never change the results that a run computes from its rows.
OPERATIONAL_KEYS = {
    "name",
    "schedule",
    "timezone",
    "threads",
    "dask_scheduler",
    "sources",
    "max_shrink",
    "notify_env",
    "exports",
}


class DatasetConfig(Settings):
    name: str
    schedule: str = "0 3 * * *"
    timezone: str = "local"
    model: str = "auto"
    similarity: Literal["cosine", "euclidean", "pearson", "jaccard"] = "cosine"
    neighbours: int = Field(100, ge=1, le=MAX_LIST_LENGTH)
    similar_users: int = Field(20, ge=0, le=MAX_LIST_LENGTH)
    top_n: int = Field(20, ge=1, le=MAX_LIST_LENGTH)
    shrinkage: float = Field(10.0, ge=0)
    min_overlap: int = Field(1, ge=1, le=10**9)
    aggregate: Literal["sum", "average"] = "sum"
    neutral_rating: float | None = None
    hidden_items: list[str] = Field(default_factory=list)
    objective: Literal["future", "next", "any"] | None = None
    repeats: bool = False
    item_filters: list[str] = Field(default_factory=list)
    max_per_reason: int | None = Field(None, ge=0)
    level: Level = "artist"
    max_shrink: float = Field(0.25, ge=0, le=1)
    exact_similar_users: bool = False
    notify_env: VariableName | None = None
    exports: Exports = Field(default_factory=list)
    threads: int = Field(default_factory=lambda: count_available_cores(), ge=1, le=1024)
    memory_limit: ByteSize | None = Field(None, ge=100_000_000)
    dask_scheduler: str | None = None
    sources: list[Source] = Field(default_factory=list)
    _config_paths: list[Path] = PrivateAttr([])

    _check_schedule = field_validator("schedule")(check_schedule)
    _check_timezone = field_validator("timezone")(check_timezone)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not DATASET_NAME.fullmatch(name) or name.lower() in RESERVED_NAMES:
            raise ValueError("use letters, digits, - and _, and not a name of DuckDB's own such as main")
        return name

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        if model not in MODEL_NAMES:
            raise ValueError(f"use one of {', '.join(MODEL_NAMES)}")
        return model

    @model_validator(mode="after")
    def _check_sources(self) -> "DatasetConfig":
        for name, count in Counter(source.name for source in self.sources).items():
            if count > 1:
                raise ValueError(f"the source {name} is listed twice; keep one entry")
        if sum(isinstance(source, MovieLensSource) for source in self.sources) > 1:
            raise ValueError("two MovieLens sets give the same ids to different films; give each its own dataset")
        return self

    @model_validator(mode="after")
    def _store_config_path(self, info: ValidationInfo) -> "DatasetConfig":
        if info.context and "config_path" in info.context:
            self._config_paths = [info.context["config_path"]]
        return self

    @property
    def config_paths(self) -> list[Path]:
        """The config file that defines this dataset, if one does."""
        return [path for path in self._config_paths if path.exists()]

    @property
    def file(self) -> Path:
        return self.resolve_path(f"{self.name}.duckdb").resolve()

    @property
    def work_directory(self) -> Path:
        return self.state_directory / "datasets" / self.name

    def serialize_result_settings(self) -> str:
        """Return the settings that affect results as JSON. A run republishes if they differ from the stored ones."""
        settings = self.model_dump(mode="json", exclude=OPERATIONAL_KEYS)
        return json.dumps(settings | {"version": version("tastebud")}, sort_keys=True)


def count_available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
