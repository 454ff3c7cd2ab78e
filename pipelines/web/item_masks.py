"""Tags and filters as boolean masks over the items, for the in-memory ranker."""

import operator

import numpy as np

from pipelines.common.sql import Connection, execute_script, query_relation
from pipelines.services.recommend import ListOptions

MAX_CACHED_MASK_COUNT = 256
# A missing value is NaN, so it passes only `!=`, as in internal.filter_items.
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class ItemMasks:
    """Threads can share it, each with its own `connection` to the same file."""

    def __init__(self, connection: Connection, is_candidate: np.ndarray) -> None:
        self._is_candidate = is_candidate
        tags = query_relation(connection, "queries/web/ranker_tags").to_arrow_table()
        self._tag_indices = {tag: index for index, tag in enumerate(tags["lowercase_tag"].to_pylist())}
        self._tagged_keys = tags["item_keys"]
        self._attributes: dict[str, np.ndarray] = {}
        self._filter_masks: dict[str, np.ndarray] = {}

    def select_items(self, connection: Connection, options: ListOptions) -> np.ndarray:
        """Return which candidates meet `options`. An invalid filter raises duckdb.InvalidInputException."""
        is_included = self._is_candidate.copy()
        for tag in options.tags:
            index = self._tag_indices.get(tag.lower())
            is_included &= self._build_mask([] if index is None else self._tagged_keys[index].values.to_numpy())
        for text in options.filters:
            mask = self._filter_masks.get(text)
            if mask is None:
                if len(self._filter_masks) >= MAX_CACHED_MASK_COUNT:
                    self._filter_masks.clear()
                mask = self._filter_masks[text] = self._evaluate_filter(connection, text)
            is_included &= mask
        return is_included

    def _evaluate_filter(self, connection: Connection, text: str) -> np.ndarray:
        """A bound such as a price may differ in every request, so numbers are compared in memory."""
        [(name, comparison, number, problem)] = execute_script(
            connection, "queries/web/ranker_filter", text=text
        ).fetchall()
        if number is None or problem:
            rows = query_relation(connection, "queries/web/ranker_filter_items", text=text).to_arrow_table()
            return self._build_mask(rows["item_key"].to_numpy())
        if name not in self._attributes:
            rows = query_relation(connection, "queries/web/ranker_attribute", name=name).to_arrow_table()
            values = np.full(len(self._is_candidate), np.nan)
            values[rows["item_key"].to_numpy()] = rows["number"].to_numpy()
            self._attributes[name] = values
        return COMPARISONS[comparison](self._attributes[name], number)

    def _build_mask(self, keys: list[int] | np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self._is_candidate), bool)
        mask[keys] = True
        return mask
