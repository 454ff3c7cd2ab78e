"""The items file or query of a source: titles, links, tags and attributes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from connectors.batch import PartitionState
from connectors.errors import SourceError
from connectors.readers import cells
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field, ReadHints, TableReader
from connectors.table import column_names as names
from connectors.table.attributes import parse_attribute
from connectors.table.columns import Columns
from connectors.table.items import compute_item_keys, merge_items, merge_rows, parse_item_ids, parse_labels, parse_links
from connectors.table.settings import ColumnSettings
from connectors.table.tags import parse_tags

MAX_ATTRIBUTE_COUNT = 200
CATEGORIES = ["category", "genre"]  # tags columns that are also attributes, so that `category=Toys` is a filter


@dataclass(frozen=True)
class Catalog:
    items: pa.Table
    attributes: pa.Table | None
    notes: list[str]
    state: PartitionState


def create_catalog_hints(item_column: str) -> ReadHints:
    """Return the hints for opening the items file of a table whose items are in `item_column`."""
    id_names = [*([] if item_column.isdecimal() else [item_column]), *names.ITEM_IDS]
    return ReadHints([*id_names, *names.ITEMS, *names.TAGS, "id", "name"], id_names, needs_all_columns=True)


def read_catalog(settings: ColumnSettings, reader: TableReader, columns: Columns) -> Catalog:
    """Read an items table under its own ids. `columns` describes the source's interactions.

    Raises:
        SourceError: If the table is malformed, has no rows or has no recognizable column.
    """
    reader.require_rows()
    item = reader.find_column(*([] if columns.item.isdecimal() else [columns.item]), "id", *names.ITEM_IDS)
    item = item or reader.find_column("parent_asin")  # Amazon's catalogue lists no other id
    titles = [*names.TITLES, "name"]
    titles = [*names.ARTISTS, *titles] if settings.item_key == "artist" else [*titles, *names.ARTISTS]
    title = reader.find_column(*filter(None, [settings.title, *titles, columns.title]))
    url, tags = reader.find_column(*names.URLS), reader.find_column(*names.TAGS)
    if not (item or title or url or tags):
        raise SourceError(
            f"{reader.name} has no column named id, title, name, url, tags or genres, "
            f"only {cells.format_names(reader.column_names)}. If it has no header, add one."
        )
    item = item or reader.column_names[0]
    table = reader.read_columns(
        item_id=Field(item, lambda raw: parse_item_ids(raw).cast(pa.string())),
        title=Field(title, parse_labels),
        url=Field(url, parse_links),
        tags=Field(tags, parse_tags),
    )
    rows = Rows(reader, table)
    rows.skip_blank_ids()
    notes = [*reader.notes, *rows.notes.values()]

    attributes = {}
    # A table with a user column holds interactions, whose other columns describe users and not items.
    if not (columns.user and not columns.user.isdecimal() and reader.find_column(columns.user)):
        used = [item, title, url, None if tags and names.is_named(tags, CATEGORIES) else tags]
        attributes = dict(_read_attributes(settings, reader, used, notes))
    attribute_table = merge_rows(pa.table({"item_id": table["item_id"], **attributes})) if attributes else None
    return Catalog(merge_items(table), attribute_table, notes, reader.get_state())


def apply_item_key(catalog: Catalog, settings: ColumnSettings, columns: Columns) -> Catalog:
    """Return `catalog` under the ids that `columns.item_key` gives."""
    if not columns.item_key:
        return catalog
    # An inferred key means that the ids are the artists' names, which a title must not override.
    items = catalog.items if settings.item_key else merge_items(catalog.items.drop_columns("title"))
    keys, items = compute_item_keys(items, columns.item_key)
    attributes = catalog.attributes and merge_rows(catalog.attributes.set_column(0, "item_id", keys))
    return replace(catalog, items=items, attributes=attributes)


def _read_attributes(
    settings: ColumnSettings, reader: TableReader, used_columns: list[str | None], notes: list[str]
) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Yield the name and values of each other column but lists. A column that cannot be typed adds to `notes`."""
    column_by_key: dict[str, str] = {}  # SQL ignores the case of column names
    for column in reader.column_names:
        key = reader.get_relative_name(column).casefold()
        if key not in ("", "item_id") and column not in used_columns and column not in reader.document_columns:
            column_by_key.setdefault(key, column)
    selected = list(column_by_key.values())[:MAX_ATTRIBUTE_COUNT]
    if len(selected) < len(column_by_key):
        notes.append(f"In {reader.name}, only the first {MAX_ATTRIBUTE_COUNT} other columns are attributes.")
    raw = reader.load_columns(dict.fromkeys(selected, ())) if selected else {}
    parse_typed = partial(parse_attribute, settings=settings, is_localized=reader.has_localized_numbers)
    parsers: dict[str, Callable[[pa.ChunkedArray], pa.ChunkedArray]] = {
        "": partial(parse_typed, is_strict=True),
        "Such values of the attribute are null.": partial(parse_typed, is_strict=False),
        "The attribute is read as text.": parse_labels,
    }
    for column in selected:
        if pa.types.is_nested(raw[column].type):
            continue
        errors = []
        for outcome, parse in parsers.items():
            try:
                yield reader.get_relative_name(column), reader.parse_field(raw[column], Field(column, parse))
            except SourceError as error:
                errors.append(error)
            else:
                notes += [f"{error} {outcome}" for error in errors[-1:]]
                break
        else:
            notes.append(f"{errors[-1]} The attribute is left out.")
