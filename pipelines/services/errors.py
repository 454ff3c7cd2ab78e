"""The errors that a caller's arguments can cause."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from connectors.errors import TastebudError

if TYPE_CHECKING:
    from pipelines.services.results import ItemMatch

MAX_LISTED_MATCHES = 10


class InvalidArgumentError(TastebudError):
    """An argument, such as a filter or a rating, is malformed or out of range."""


class NotFoundError(TastebudError):
    """No user, item or dismissal has the given name."""


class AmbiguousItemError(InvalidArgumentError):
    """A text matches several items, which `matches` lists, the most popular first."""

    def __init__(self, text: str, matches: Sequence["ItemMatch"]) -> None:
        self.matches = matches
        lines = [f"{text} matches {len(matches):,} items. Select one with id:ID."]
        lines += [f"  id:{match.item_id}  {match.title}" for match in matches[:MAX_LISTED_MATCHES]]
        if len(matches) > MAX_LISTED_MATCHES:
            lines.append(f"  and {len(matches) - MAX_LISTED_MATCHES:,} more")
        super().__init__("\n".join(lines))
