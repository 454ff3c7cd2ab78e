"""The `recommendations` table in memory, which answers in microseconds where a query takes milliseconds."""

from math import isnan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.common.sql import Connection
from pipelines.services.recommend import Recommendation

BATCH_ROW_COUNT = 250_000
TEXT_COLUMNS = ("user_id", "item_id", "title", "model", "because")
NUMBER_COLUMNS = ("rank", "score", "predicted_rating")


class StoredLists:
    """Every user's stored list. Text is dictionary-encoded, so a row takes 36 bytes."""

    def __init__(self, connection: Connection) -> None:
        self._dictionaries, columns = _read_columns(connection)
        user_codes = columns.pop("user_id")
        order = np.argsort(user_codes.astype(np.int64) << 32 | columns["rank"], kind="stable")
        self._columns = {name: column[order] for name, column in columns.items()}
        self._user_codes = {user_id: code for code, user_id in enumerate(self._dictionaries.pop("user_id"))}
        self._indptr = np.searchsorted(user_codes[order], np.arange(len(self._user_codes) + 1))

    def find_list(self, user_id: str, n: int | None) -> list[Recommendation] | None:
        """Return the first `n` rows stored for exactly `user_id`, or all if `n` is None; None if there are too few."""
        code = self._user_codes.get(user_id)
        if code is None:
            return None
        start, stop = self._indptr[code : code + 2].tolist()
        if n is not None and n > stop - start:
            return None
        rows = slice(start, stop if n is None else start + n)
        values = {name: column[rows].tolist() for name, column in self._columns.items()}
        for name, dictionary in self._dictionaries.items():
            values[name] = [dictionary[code] for code in values[name]]
        values["predicted_rating"] = [None if isnan(rating) else rating for rating in values["predicted_rating"]]
        return list(map(Recommendation._make, zip(*(values[name] for name in Recommendation._fields), strict=True)))


def _read_columns(connection: Connection) -> tuple[dict[str, list[str | None]], dict[str, np.ndarray]]:
    """Return the dictionary of each text column, and every column as an array: codes for text, NaN for a null number.

    The table is read in batches, so that its text is never in memory in full.
    """
    names = [*TEXT_COLUMNS, *NUMBER_COLUMNS]
    reader = connection.table("recommendations").select(*names).to_arrow_reader(BATCH_ROW_COUNT)
    batches = [
        pa.record_batch(
            {name: batch[name].dictionary_encode() if name in TEXT_COLUMNS else batch[name] for name in names}
        )
        for batch in reader
    ]
    if not batches:
        return {name: [] for name in TEXT_COLUMNS}, {name: np.empty(0, np.int32) for name in names}
    table = pa.Table.from_batches(batches).unify_dictionaries()
    dictionaries, columns = {}, {name: table[name].to_numpy() for name in NUMBER_COLUMNS}
    for name in TEXT_COLUMNS:
        encoded = table[name].combine_chunks()
        dictionaries[name] = [*encoded.dictionary.to_pylist(), None]
        columns[name] = pc.fill_null(encoded.indices, len(encoded.dictionary)).to_numpy()
    return dictionaries, columns
