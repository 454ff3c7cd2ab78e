"""What a file's partition stores about its rows, so that the source's scale is known without parsing it again."""

from typing import Self

import pyarrow.compute as pc
from pydantic import BaseModel

from connectors.batch import RatingScale
from connectors.scales import compute_histogram
from connectors.settings import Kind
from connectors.table.interactions import ParsedTable


class FileSummary(BaseModel):
    """The part of `Batch.state` that the table connector reads back."""

    row_count: int = 0
    kind: Kind | None = None  # None for a file with no rows, and for the items file
    histogram: list[tuple[float, int]] = []
    value_range: tuple[float, float] | None = None
    known_scale: tuple[float, float] | None = None  # configured, or that of a known export
    # The source's scale when the batch was stored, and whether its outliers were skipped.
    applied_scale: tuple[float, float, float] | None = None
    skips_outliers: bool = False
    parser_hash: str | None = None  # of a file of counts: equal contents with an equal hash give the same rows

    @classmethod
    def from_table(cls, table: ParsedTable) -> Self:
        summary = cls(kind=table.columns.kind)
        if summary.kind == "ratings":
            summary.histogram, summary.known_scale = list(compute_histogram(table.rows).items()), table.columns.scale
            if summary.histogram:
                minimum, maximum = pc.min_max(table.rows["value"]).as_py().values()
                summary.value_range = (minimum, maximum)
        return summary

    def has_outliers(self, scale: RatingScale) -> bool:
        return any(not scale.lowest <= value <= scale.highest for value in self.value_range or ())
