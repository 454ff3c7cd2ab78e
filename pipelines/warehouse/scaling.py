"""Puts the ratings of all sources on the scale of the dataset's first source."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from connectors.batch import RatingScale
from connectors.settings import Kind
from pipelines.common.sql import Connection
from pipelines.warehouse.stored_state import StoredSource

DECIMALS = 12  # so that 7 of 10 is exactly 3.5 of 5, however often it is mapped


def get_dataset_scale(sources: Iterable[StoredSource]) -> RatingScale | None:
    """Return the scale of the first of `sources` that has one, or None for counts."""
    return next((source.scale for source in sources if source.scale), None)


def map_ratings(rows: pa.Table, source: RatingScale | None, target: RatingScale | None) -> pa.Table:
    """Return `rows` with `value` mapped linearly on each side of neutral, so that a like stays a like."""
    if source is None or target is None or source == target:
        return rows
    offsets = rows["value"].to_numpy() - source.neutral
    like_factor = (target.highest - target.neutral) / (source.highest - source.neutral or 1)
    dislike_factor = (target.neutral - target.lowest) / (source.neutral - source.lowest or 1)
    values = np.round(target.neutral + offsets * np.where(offsets > 0, like_factor, dislike_factor), DECIMALS)
    return rows.set_column(rows.column_names.index("value"), "value", pa.array(values, mask=np.isnan(values)))


def store_scale(
    connection: Connection, kind: Kind, scale: RatingScale | None, values: np.ndarray, neutral_rating: float | None
) -> float:
    """Fill internal.scale, and return the neutral value. `neutral_rating` overrides that of `scale`."""
    lowest, highest = (float(extreme.reduce(values, initial=np.nan)) for extreme in (np.fmin, np.fmax))
    if scale:
        neutral = scale.neutral if neutral_rating is None else neutral_rating
        row = [neutral, scale.lowest if np.isnan(lowest) else max(lowest, scale.lowest), scale.highest]
    else:
        row = [0.0, *np.nan_to_num([lowest, highest], nan=1).tolist()]
    connection.table("internal.scale").insert([kind, *row])
    return row[0]
