"""Explore: an item's neighbours as a list and as a graph, and what is bought with it."""

from pipelines.services.neighbours import find_bought_together
from pipelines.services.search import format_id_search
from pipelines.web.pages.context import PageContext, Row
from pipelines.web.pages.graph import INNER_NODE_COUNT, NARROW_LAYOUT, WIDE_LAYOUT, build_graph
from pipelines.web.pages.search import resolve_item_field

NEIGHBOUR_COUNT = 20
COMPANION_COUNT = 10


def build_explore(page: PageContext) -> Row:
    item = resolve_item_field(page, "item")
    item_id = item["item_id"]
    neighbours = page.fetch_rows("neighbours", item_ids=[item_id], n=NEIGHBOUR_COUNT)
    inner_items = [neighbour for neighbour in neighbours if neighbour["score"] > 0][:INNER_NODE_COUNT]
    outer_items = page.fetch_rows("neighbours", item_ids=[inner["item_id"] for inner in inner_items], n=NEIGHBOUR_COUNT)
    companions = None
    if page.overview.has_baskets:
        companions = find_bought_together(page.connection, format_id_search(item_id), COMPANION_COUNT).fetch_rows()
    [popularity] = page.fetch_rows("popularity_rank", item_id=item_id)
    return {
        "item": item | popularity,
        "neighbours": neighbours,
        "graphs": [build_graph(item, inner_items, outer_items, layout) for layout in (WIDE_LAYOUT, NARROW_LAYOUT)],
        "companions": companions,
    }
