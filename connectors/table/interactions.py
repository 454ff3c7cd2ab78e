"""Parsing of one interactions table into the tables of a batch."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from connectors.batch import BASKETS, INTERACTIONS, PLAYS, TIME, TRACK_TOTALS, Batch
from connectors.errors import SourceError
from connectors.ids import normalize_id
from connectors.readers import cells
from connectors.readers.numbers import create_number_field
from connectors.readers.rows import Rows
from connectors.readers.table_reader import Field, TableReader
from connectors.readers.times import create_time_field
from connectors.scales import mask_unrated
from connectors.table.columns import Columns
from connectors.table.events import apply_weights, create_event_field
from connectors.table.items import choose_titles, compute_item_keys, merge_items, parse_item_ids
from connectors.table.known_exports import find_known_export
from connectors.table.notes import iter_notes
from connectors.table.settings import ColumnSettings

MIN_PLAY_TIME = datetime(1971, 1, 1)  # last.fm dates imported plays to 1970
TOTALS_LABELS = ("total", "totals", "grand total", "sum")
_ROUNDED_ID = r"^\d([.,]\d+)?E\+\d\d$"  # as a spreadsheet saves an ISBN


@dataclass(frozen=True)
class ParsedTable:
    """The rows of one table, before the outliers of its source's rating scale are skipped."""

    columns: Columns
    rows: Rows
    items: pa.Table
    baskets: pa.Table

    def create_batch(self) -> Batch:
        """Return the rows that are not skipped. The caller sets the batch's scale, notes and partition."""
        kept = self.rows.get_kept()
        batch = Batch(items=self.items, baskets=self.baskets, skipped=self.rows.skipped)
        batch.state = self.rows.reader.get_state().copy()
        if self.columns.has_plays:
            batch.plays = _convert_to_plays(kept)
        else:
            batch.interactions = kept.select(INTERACTIONS.names)
            batch.has_artist_items = self.columns.has_artist_items
            if self.columns.track:
                batch.track_totals = _sum_track_totals(kept)
        return batch


def parse_table(
    settings: ColumnSettings, reader: TableReader, columns: Columns, catalog_items: pa.Table, default_owner: str = ""
) -> ParsedTable:
    """Parse the rows of `reader`.

    Args:
        catalog_items: The titles and links from which `settings.item_key` derives ids.
        default_owner: The user of all rows, if neither a column nor `settings.owner` gives one.

    Raises:
        SourceError: If a row is malformed.
    """
    rows = _read_rows(settings, reader, columns, normalize_id(settings.owner or "") or normalize_id(default_owner))
    if len(rows.table):
        rows.notes |= dict(iter_notes(settings, columns, rows))
        _skip_totals_row(rows, columns)
        _skip_rounded_ids(rows)
    if columns.event:
        apply_weights(rows, columns.kind)
    mask_unrated(rows, columns.unrated)
    items = _collect_titles(settings, columns, rows)
    if rows["item_id"].null_count:
        rows.skip_where(rows["item_id"].is_null(), "blank item")
    if columns.item_key:
        items = _replace_item_ids(rows, merge_items(catalog_items, items) if settings.item_key else items, columns)
    baskets = _collect_baskets(rows)  # before guests are skipped
    rows.skip_blank_ids()
    return ParsedTable(columns, rows, items, baskets)


def _read_rows(settings: ColumnSettings, reader: TableReader, columns: Columns, owner: str) -> Rows:
    table = reader.read_columns(
        user_id=Field(columns.user, cells.parse_ids),
        item_id=Field(columns.item, parse_item_ids),
        value=create_number_field(reader, columns.value, settings.decimal),
        occurred_at=create_time_field(columns.time, settings.date_order),
        fallback_time=create_time_field(columns.fallback_time, settings.date_order),
        title=Field(columns.title, cells.parse_encoded_texts),
        year=Field(columns.year, cells.parse_ids),
        track=Field(columns.track, cells.parse_texts),
        weight=create_event_field(columns.event, settings.weights or {}),
        basket_id=Field(columns.basket, cells.parse_ids),
    )
    rows = Rows(reader, table)
    rows.notes |= {f"reader {index}": note for index, note in enumerate(reader.notes)}
    if not columns.user:
        if not owner:
            raise SourceError(f"{reader.name} has no user column. Pass --user COLUMN or --owner NAME.")
        rows.set_column("user_id", pa.repeat(owner, len(table)).dictionary_encode())
    if not (columns.value or columns.event):
        rows.set_column("value", pa.repeat(1.0, len(table)))
    if not columns.time:
        rows.set_column("occurred_at", pa.nulls(len(table), TIME))
    if columns.fallback_time:
        rows.set_column("occurred_at", pc.coalesce(rows["occurred_at"], rows["fallback_time"]))
    if columns.year:
        titles = rows["item_id"].cast(pa.string())
        dated_titles = pc.binary_join_element_wise(titles, " (", rows["year"].cast(pa.string()), ")", "")
        rows.set_column("item_id", cells.encode_column(pc.coalesce(dated_titles, titles)))
    return rows


def _skip_totals_row(rows: Rows, columns: Columns) -> None:
    """Skip a spreadsheet's last row of totals: its user has such a label, and no other row."""
    user_ids = rows["user_id"]
    if columns.user and columns.value and (user_ids[-1].as_py() or "").casefold() in TOTALS_LABELS:
        is_labelled = cells.map_entries(user_ids, lambda ids: pc.equal(ids, user_ids[-1].as_py()))
        if pc.sum(is_labelled).as_py() == 1:
            rows.skip_where(is_labelled, "row of totals")


def _skip_rounded_ids(rows: Rows) -> None:
    """Skip ids such as `9.78044E+12`, which would merge all the ids that round to them."""
    is_rounded = partial(pc.match_substring_regex, pattern=_ROUNDED_ID)
    for ids in (rows["user_id"], rows["item_id"]):
        entries = cells.get_entries(ids)
        if not pc.all(pc.ascii_is_alnum(entries)).as_py() and pc.any(is_rounded(entries)).as_py():
            rows.skip_where(
                cells.map_entries(ids, is_rounded), "id rounded by a spreadsheet", "Export the column as text."
            )


def _collect_titles(settings: ColumnSettings, columns: Columns, rows: Rows) -> pa.Table:
    if not columns.title:
        return merge_items()
    titles = choose_titles(rows["item_id"], rows["title"])
    if not settings.title and (titles.are_inconsistent or find_known_export(rows.reader).has_review_titles):
        cause = (
            "most items with several rows disagree on it" if titles.are_inconsistent else "it holds review headlines"
        )
        rows.notes["title"] = (
            f"Column {cells.format_value(columns.title)} of {rows.reader.name} is not used for titles, because "
            f"{cause}. To use it, pass --title COLUMN; for other titles, --items FILE."
        )
        return merge_items()
    return merge_items(titles.items)


def _replace_item_ids(rows: Rows, items: pa.Table, columns: Columns) -> pa.Table:
    """Replace the item ids of `rows` with their keys, and return the items under those keys."""
    ids = cells.get_entries(rows["item_id"])
    items = merge_items(items.filter(pc.is_in(items["item_id"], ids)), pa.table({"item_id": pc.unique(ids)}))
    keys, keyed_items = compute_item_keys(items, columns.item_key or "artist")
    indices = pc.index_in(ids, items["item_id"].combine_chunks())
    rows.set_column("item_id", cells.replace_entries(rows["item_id"], keys.take(indices)))
    rows.skip_where(rows["item_id"].is_null(), "not a web link" if columns.item_key == "url" else "no artist")
    return keyed_items


def _collect_baskets(rows: Rows) -> pa.Table:
    if "basket_id" not in rows:
        return BASKETS.empty_table()
    is_purchase = pc.and_(rows["basket_id"].is_valid(), pc.fill_null(pc.greater(rows["value"], 0.0), True))
    is_included = is_purchase if rows.is_kept is None else pc.and_(is_purchase, rows.is_kept)
    return rows.table.select(BASKETS.names).filter(is_included).cast(BASKETS)


def _convert_to_plays(rows: pa.Table) -> pa.Table:
    times = rows["occurred_at"]
    tracks = rows["track"] if "track" in rows.column_names else pa.nulls(len(rows))
    played_at = pc.if_else(pc.less(times, MIN_PLAY_TIME), None, times)
    return pa.table([rows["user_id"], rows["item_id"], tracks, played_at], PLAYS.names).cast(PLAYS)


def _sum_track_totals(rows: pa.Table) -> pa.Table:
    keys = TRACK_TOTALS.names[:-1]
    counts = pa.table({**{key: rows[key].cast(pa.string()) for key in keys}, "plays": rows["value"]}).drop_null()
    totals = counts.group_by(keys, use_threads=False).aggregate([("plays", "sum")])
    totals = totals.filter(pc.greater(totals["plays_sum"], 0.0))
    plays = pc.ceil(totals["plays_sum"]).cast(pa.int64(), safe=False)
    return pa.table([*totals.select(keys).columns, plays], schema=TRACK_TOTALS)
