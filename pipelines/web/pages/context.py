"""The state of one request for a page, and the queries that several pages share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pipelines.common.sql import Connection, fetch_records, to_records
from pipelines.services.neighbours import has_baskets
from pipelines.services.recommend import ListOptions, Recommendation
from pipelines.web.pages.address import Address
from pipelines.web.snapshot import Snapshot

Row = dict[str, Any]

MAX_RECOMMENDATION_COUNT = 50
POPULAR_ITEM_COUNT = 18
SUGGESTED_TAG_COUNT = 200


class OtherMatches(NamedTuple):
    """What else `text` could have meant: the label and the address of each match."""

    text: str
    links: list[tuple[str, Address]]


class Overview(NamedTuple):
    """What most pages need of a dataset. It is loaded once for each snapshot."""

    scale: Row
    popular_items: list[Row]
    tags: list[str]
    attributes: list[Row]
    has_baskets: bool


@dataclass
class PageContext:
    """One request for a page. `address` has no transient parameters. Builders append to the two lists."""

    address: Address
    snapshot: Snapshot
    connection: Connection
    other_matches: list[OtherMatches] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def overview(self) -> Overview:
        return self.snapshot.get_cached(load_overview)

    @property
    def list_options(self) -> ListOptions:
        top_n = self.snapshot.settings.get("top_n", 0)
        return ListOptions(
            n=MAX_RECOMMENDATION_COUNT if top_n > MAX_RECOMMENDATION_COUNT else None,
            tags=tuple(self.address.get_values("tag")),
            filters=tuple(self.address.get_values("filter")),
        )

    def fetch_rows(self, script: str, **values: object) -> list[Row]:
        return fetch_page_rows(self.connection, script, **values)

    def fetch_items(self, item_ids: Sequence[str]) -> dict[str, Row]:
        """Return those of `item_ids` that are visible, by id."""
        return {item["item_id"]: item for item in self.fetch_rows("items", item_ids=list(item_ids))}

    def describe_recommendations(self, rows: Sequence[Recommendation]) -> list[Row]:
        """Return `rows` with each item's `url` and `tags`, and in `matched_labels` the values that were filtered on."""
        options, items = self.list_options, self.fetch_items([row.item_id for row in rows])
        requested_tags = {tag.lower() for tag in options.tags}
        for item in items.values():
            item["matched_labels"] = [tag for tag in item["tags"] if tag.lower() in requested_tags]
        if options.filters and items:
            for attribute in self.fetch_rows("filtered_attributes", filters=options.filters, item_ids=list(items)):
                items[attribute["item_id"]]["matched_labels"].append(attribute["label"])
        return [items[row.item_id] | row._asdict() for row in rows if row.item_id in items]


def fetch_page_rows(connection: Connection, script: str, **values: object) -> list[Row]:
    return fetch_records(connection, f"queries/web/{script}", **values)


def load_overview(connection: Connection) -> Overview:
    return Overview(
        scale=to_records(connection.table("internal.scale"))[0],
        popular_items=fetch_page_rows(connection, "popular_items", n=POPULAR_ITEM_COUNT),
        tags=[row["tag"] for row in fetch_page_rows(connection, "tags", n=SUGGESTED_TAG_COUNT)],
        attributes=fetch_page_rows(connection, "attributes"),
        has_baskets=has_baskets(connection),
    )
