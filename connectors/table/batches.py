"""The entry point for a source that is a single table, such as a query result or a data frame."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import Batch
from connectors.errors import SourceError
from connectors.readers.cells import get_entries
from connectors.readers.table_reader import TableReader
from connectors.scales import apply_scale
from connectors.table.catalog import apply_item_key, read_catalog
from connectors.table.columns import resolve_columns
from connectors.table.interactions import parse_table
from connectors.table.items import merge_items
from connectors.table.settings import ColumnSettings


def build_batch(settings: ColumnSettings, reader: TableReader, items_reader: TableReader | None = None) -> Batch:
    """Return the interactions of `reader` and the items of `items_reader`. Its `scale` is set if they are ratings.

    Raises:
        SourceError: If a column cannot be identified, a row is malformed, or no row is left.
    """
    columns = resolve_columns(settings, reader.require_rows())
    catalog = items_reader and read_catalog(settings, items_reader, columns)
    table = parse_table(settings, reader, columns, catalog.items if catalog else merge_items())
    scale = apply_scale(table.rows, columns.scale) if columns.kind == "ratings" else None
    batch = table.create_batch()
    if not (len(batch.interactions) or len(batch.plays)):
        raise create_no_rows_error(reader.name, batch.skipped)
    batch.scale, batch.notes = scale, list(table.rows.notes.values())
    if items_reader and catalog:
        catalog = apply_item_key(catalog, settings, columns)
        batch.items, batch.item_attributes = merge_items(catalog.items, batch.items), catalog.attributes
        batch.notes += catalog.notes + check_shared_items(catalog.items, [batch], items_reader.name, reader.name)
    return batch


def create_no_rows_error(source_name: str, skipped: Counter[str]) -> SourceError:
    reasons = ", ".join(f"{count:,} skipped ({reason})" for reason, count in skipped.items())
    return SourceError(f"{source_name} has no rows{f' left: {reasons}' if reasons else ''}.")


def check_shared_items(items: pa.Table, batches: Iterable[Batch], items_name: str, source_name: str) -> list[str]:
    """Return a note if none of `items` occurs in `batches`."""
    for batch in batches:
        for used_ids in (get_entries(batch.interactions["item_id"]), pc.unique(batch.plays["item_id"])):
            if pc.any(pc.is_in(items["item_id"], used_ids)).as_py():
                return []
    return [f"No id in {items_name} is an item of {source_name}. If another column has those ids, pass --item COLUMN."]
