"""Try it: recommendations for a newcomer, whose favourites are held only in the page's address."""

from pipelines.services.errors import InvalidArgumentError
from pipelines.web.lists import RankedList, recommend_for_likes
from pipelines.web.pages.context import PageContext, Row
from pipelines.web.pages.search import find_named_items


def build_try_it(page: PageContext) -> Row:
    texts = page.address.get_values("like")
    items_by_text = find_named_items(page, "like", texts)
    favourites: dict[str, Row] = {}
    for text, item in items_by_text.items():  # several texts may name one item
        favourite = favourites.setdefault(item["item_id"], item | {"removal_address": page.address})
        favourite["removal_address"] = favourite["removal_address"].remove_value("like", text)
    try:
        ranked = recommend_for_likes(page.snapshot, list(favourites), page.list_options) if favourites else None
    except InvalidArgumentError as error:
        ranked = RankedList([], [str(error)])
    return {
        "favourites": favourites,
        "unknown_texts": [text for text in texts if text not in items_by_text],
        "recommendations": page.describe_recommendations(ranked.rows) if ranked else [],
        "notes": ranked.notes if ranked else [],
    }
