"""Item ids, titles and links, and the keys that join a table's items to those of other sources."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import ITEMS
from connectors.readers import cells
from connectors.redact import CREDENTIAL_HINT, strip_credentials
from connectors.table.settings import ItemKey
from connectors.text import decode_entities


class Titles(NamedTuple):
    items: pa.Table  # item_id and its most frequent title
    are_inconsistent: bool  # whether most items with several rows have no majority title


def parse_item_ids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parse ids, removing any password or token from those that are links."""
    column = cells.parse_ids(column)
    ids = cells.get_entries(column)
    stripped = _strip_link_credentials(ids)
    return column if stripped is ids else cells.replace_entries(column, stripped)


def parse_links(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parse text, removing any password or token from links."""
    return cells.map_entries(cells.parse_encoded_texts(column), _strip_link_credentials)


def parse_labels(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Like `parse_links`, but also decode HTML entities and replace no-break spaces."""
    return cells.map_entries(cells.parse_encoded_texts(column), _clean_labels)


def choose_titles(item_ids: pa.ChunkedArray, titles: pa.ChunkedArray) -> Titles:
    """Return each item's most frequent title, the earliest on a tie. Both columns are dictionary-encoded."""
    titles = cells.replace_entries(titles, _clean_labels(cells.get_entries(titles)))
    rows = pa.table({"item_id": item_ids, "title": titles}).drop_null().unify_dictionaries()
    if not len(rows):
        return Titles(ITEMS.empty_table(), False)
    item_column, title_column = (column.combine_chunks() for column in rows.columns)
    title_count = len(title_column.dictionary)
    pairs = pc.value_counts(
        pc.add(pc.multiply(item_column.indices.cast(pa.int64()), title_count), title_column.indices)
    )
    item_indices, title_indices = np.divmod(pairs.field("values").to_numpy(), title_count)
    counts = pairs.field("counts").to_numpy()
    order = np.argsort(-counts, kind="stable")
    best = order[np.unique(item_indices[order], return_index=True)[1]]
    row_counts = np.bincount(item_indices, counts)[item_indices[best]]
    items = {
        "item_id": item_column.dictionary.take(item_indices[best]),
        "title": title_column.dictionary.take(title_indices[best]),
    }
    return Titles(pa.table(items), bool(2 * np.sum(2 * counts[best] <= row_counts) > np.sum(row_counts > 1)))


def merge_items(*tables: pa.Table) -> pa.Table:
    """Return one row of `ITEMS` per item, with the first title and link of its rows, and the union of their tags."""
    return merge_rows(pa.concat_tables([ITEMS.empty_table(), *tables], promote_options="default"))


def merge_rows(table: pa.Table) -> pa.Table:
    """Group `table` by `item_id`, taking the first non-null value of each column, or the union of lists."""
    merged = {"item_id": pc.unique(table["item_id"]).drop_null()}
    for name in table.drop_columns("item_id").column_names:
        known = table.select(["item_id", name]).drop_null()
        if pa.types.is_list(known[name].type) and len(pc.unique(known["item_id"])) < len(known):
            known = _merge_lists(known)
        merged[name] = known[name].take(pc.index_in(merged["item_id"], known["item_id"].combine_chunks()))
    return pa.table(merged)


def compute_item_keys(items: pa.Table, item_key: ItemKey) -> tuple[pa.Array, pa.Table]:
    """Return the id that the last.fm or bookmarks connector gives each row of `items`, and the items under those ids.

    The key is null for an item with no http(s) link.
    """
    from connectors.keys import normalize_artist, normalize_url

    column, normalize = ("title", normalize_artist) if item_key == "artist" else ("url", normalize_url)
    labels = pc.coalesce(items[column], items["item_id"])
    keys = pa.array([normalize(label) or None for label in labels.to_pylist()], pa.string())
    keyed_items = items.drop_columns(["item_id", column]).append_column("item_id", keys).append_column(column, labels)
    return keys, merge_items(keyed_items)


def _strip_link_credentials(texts: pa.Array) -> pa.Array:
    is_suspect = pc.and_(pc.match_substring(texts, "://"), pc.match_substring_regex(texts, CREDENTIAL_HINT))
    return cells.map_strings(texts, is_suspect, strip_credentials)


def _clean_labels(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring(texts, "\N{NO-BREAK SPACE}", " ")
    return _strip_link_credentials(cells.map_strings(texts, pc.match_substring(texts, "&"), decode_entities))


def _merge_lists(table: pa.Table) -> pa.Table:
    merged: dict[str, dict[str, None]] = {}
    for item_id, values in zip(*table.to_pydict().values(), strict=True):
        merged.setdefault(item_id, {}).update(dict.fromkeys(values))
    return pa.table([list(merged), list(map(list, merged.values()))], schema=table.schema)
