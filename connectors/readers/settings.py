"""The config keys that say how a source writes its numbers, dates and ratings."""

from typing import Literal

from pydantic import field_validator

from connectors.settings import DateOrder, SourceSettings


class FormatSettings(SourceSettings):
    decimal: Literal["point", "comma"] | None = None  # needed if 1,234 is ambiguous
    date_order: DateOrder | None = None  # needed if 01/02/2024 is ambiguous
    scale: tuple[float, float] | None = None  # the lowest and highest rating; inferred by default
    unrated: tuple[float, ...] = ()  # values that mean seen but not rated

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest rating, then the highest")
        return scale
