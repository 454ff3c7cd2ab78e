"""Compare: a scatter plot of what two users or two items share publicly, and all four measures."""

from pipelines.common.sql import execute_script
from pipelines.services.errors import NotFoundError
from pipelines.services.neighbours import find_similar_users
from pipelines.web.pages.context import PageContext, Row
from pipelines.web.pages.scatter import draw_scatter_plot
from pipelines.web.pages.search import resolve_item_field, resolve_user_field
from pipelines.web.rendering import format_user

MAX_POINT_COUNT = 400
SHARED_ITEM_COUNT = 12


def build_compare(page: PageContext) -> Row:
    is_users = page.address.get_value("kind") != "items"
    (a, name_a), (b, name_b) = choose_users(page) if is_users else choose_items(page)
    page.address = page.address.set_values(a=a, b=b)
    execute_script(page.connection, f"queries/web/shared_by_{'users' if is_users else 'items'}", a=a, b=b)
    [measures] = page.fetch_rows("measures")
    points = page.fetch_rows("scatter", n=MAX_POINT_COUNT)
    return {
        "names": (name_a, name_b),
        "measures": measures,
        "plotted_count": sum(point["size"] for point in points),
        "chart": draw_scatter_plot(points, name_a, name_b, page.overview.scale) if points else None,
        "shared_items": page.fetch_rows("most_liked_shared", n=SHARED_ITEM_COUNT) if is_users else [],
    }


def choose_users(page: PageContext) -> list[tuple[str, str]]:
    """Return the id and name of each side. The second is the first's nearest neighbour unless it is given."""
    a = resolve_user_field(page, "a")
    if page.address.get_value("b"):
        candidates = [resolve_user_field(page, "b")]
    else:
        candidates = [row.other_user_id for row in find_similar_users(page.connection, a, 1).fetch_rows()]
        candidates += [row["user_id"] for row in page.fetch_rows("first_users", n=2) if row["user_id"] != a]
    if not candidates:
        raise NotFoundError("There is only one user. Add other people with `tastebud add`, then `tastebud run`.")
    return [(user_id, format_user(user_id)) for user_id in (a, candidates[0])]


def choose_items(page: PageContext) -> list[tuple[str, str]]:
    """Return the id and title of each side. The second is the first's nearest neighbour unless it is given."""
    a = resolve_item_field(page, "a")
    if page.address.get_value("b"):
        candidates = [resolve_item_field(page, "b")]
    else:
        candidates = page.fetch_rows("neighbours", item_ids=[a["item_id"]], n=1)
    if not candidates:
        raise NotFoundError(f"{a['title']} has no neighbours. Search for a second item.")
    return [(item["item_id"], item["title"]) for item in (a, candidates[0])]
