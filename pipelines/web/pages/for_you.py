"""For you: a user's recommendations and their reasons, beside the user's history and neighbours.

Whoever may open the dashboard may open any user's page, so it never names what that user holds privately.
"""

from pipelines.services.dismiss import list_dismissals
from pipelines.services.errors import InvalidArgumentError
from pipelines.services.neighbours import find_similar_users
from pipelines.services.recommend import Contribution, explain_recommendation
from pipelines.web.lists import RankedList, recommend_for_user
from pipelines.web.pages.context import PageContext, Row
from pipelines.web.pages.search import resolve_user_field

HISTORY_LENGTH = 100
NEIGHBOUR_COUNT = 6
PRIVATE_REASON = "a private item"


def build_for_you(page: PageContext) -> Row:
    user_id = resolve_user_field(page, "user")
    page.address = page.address.set_values(user=user_id)
    dataset = page.snapshot.dataset
    try:
        ranked = recommend_for_user(page.snapshot, user_id, page.list_options)
    except InvalidArgumentError as error:
        ranked = RankedList([], [str(error)])
    private_items = page.fetch_rows("private_items", user_id=user_id)
    private_titles = {item["title"] for item in private_items}
    rows = [row._replace(because=PRIVATE_REASON) if row.because in private_titles else row for row in ranked.rows]

    contributions = []
    if (explained_id := page.address.get_value("why")) in {row.item_id for row in rows}:
        terms = explain_recommendation(page.connection, dataset, user_id, explained_id).fetch_rows()
        contributions = merge_private_terms(terms, {item["item_id"] for item in private_items})
    dismissals = list_dismissals(page.connection, dataset, user_id)
    dismissed_items = page.fetch_items([dismissal.item_id for dismissal in dismissals]) if dismissals else {}
    return {
        "user_id": user_id,
        "recommendations": page.describe_recommendations(rows),
        "notes": ranked.notes,
        "explained_id": explained_id,
        "contributions": contributions,
        "history": page.fetch_rows("history", user_id=user_id, n=HISTORY_LENGTH),
        "neighbours": find_similar_users(page.connection, user_id, NEIGHBOUR_COUNT).fetch_rows(),
        "dismissed_items": dismissed_items,
    }


def merge_private_terms(terms: list[Contribution], private_ids: set[str]) -> list[Contribution]:
    """Return `terms`, largest first, with one unnamed term instead of those that come from `private_ids`."""
    named: list[Contribution] = []
    unnamed: list[Contribution] = []
    for term in terms:
        is_unnamed = term.kind == "other" or (term.kind == "item" and term.id in private_ids)
        (unnamed if is_unnamed else named).append(term)
    if unnamed:
        total = sum(term.contribution for term in unnamed)
        named.append(unnamed[0]._replace(kind="other", id=None, because=None, contribution=total))
    return sorted(named, key=lambda term: -term.contribution)
