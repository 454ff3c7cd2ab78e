"""Hides an item from one user's recommendations, without waiting for a run."""

from typing import NamedTuple

from pipelines.common.records import get_utc_now
from pipelines.common.sql import Connection, execute_script
from pipelines.config.dataset import DatasetConfig
from pipelines.services.errors import NotFoundError
from pipelines.services.search import ID_PREFIX, resolve_item, resolve_user
from pipelines.warehouse.dismissals import DismissalChange, DismissalLog, apply_pending_changes


class Dismissal(NamedTuple):
    user_id: str
    item_id: str
    title: str


def dismiss_item(connection: Connection, dataset: DatasetConfig, user: str, item: str, undo: bool = False) -> Dismissal:
    """Durably record that `user` dismisses `item`, an id, link or title; or with `undo`, that they no longer do.

    Raises:
        NotFoundError: The user or the item is unknown, or there is no such dismissal to undo.
        AmbiguousItemError: `item` matches several items.
    """
    user_id = resolve_user(connection, user)
    if undo:
        dismissal = _find_dismissal(connection, dataset, user_id, item)
    else:
        match = resolve_item(connection, item)
        dismissal = Dismissal(user_id, match.item_id, match.title)
    DismissalLog(dataset).record_change(DismissalChange(user_id, dismissal.item_id, None if undo else get_utc_now()))
    return dismissal


def list_dismissals(connection: Connection, dataset: DatasetConfig, user: str) -> list[Dismissal]:
    """Return the published and pending dismissals of `user`, latest first."""
    user_id = resolve_user(connection, user)
    with apply_pending_changes(connection, [user_id], DismissalLog(dataset).read_changes([user_id])):
        rows = execute_script(connection, "queries/user_dismissals", user_id=user_id).fetchall()
    return [Dismissal(*row) for row in rows]


def _find_dismissal(connection: Connection, dataset: DatasetConfig, user_id: str, item: str) -> Dismissal:
    dismissals = {dismissal.item_id: dismissal for dismissal in list_dismissals(connection, dataset, user_id)}
    # The id is tried first, because the item may have left the dataset since it was dismissed.
    dismissal = dismissals.get(item.removeprefix(ID_PREFIX)) or dismissals.get(resolve_item(connection, item).item_id)
    if dismissal is None:
        raise NotFoundError(f"{user_id} has not dismissed {item}.")
    return dismissal
