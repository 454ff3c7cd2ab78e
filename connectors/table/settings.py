"""The config keys of a `table` source, and those that it shares with an `sql` source."""

from typing import TYPE_CHECKING, Literal

from connectors.readers.settings import FormatSettings
from connectors.settings import Kind

if TYPE_CHECKING:
    from connectors.protocols import Connector

ItemKey = Literal["artist", "url"]


class ColumnSettings(FormatSettings):
    """What the columns of a table mean. A column is given by its name or its number; None means inferred."""

    user: str | None = None
    item: str | None = None
    value: str | None = None
    time: str | None = None
    title: str | None = None
    track: str | None = None
    event: str | None = None
    basket: str | None = None
    weights: dict[str, float] | None = None  # by event type
    kind: Kind | None = None
    item_key: ItemKey | None = None
    owner: str | None = None  # the user of all rows, if there is no user column


class TableSource(ColumnSettings):
    type: Literal["table"] = "table"
    path: str  # a file, a directory or a glob
    items: str | None = None
    sheets: tuple[str, ...] = ()
    wide: bool = False  # whether the table is a user-by-item matrix

    @property
    def name(self) -> str:
        return f"table {self.normalize_path(self.path)}"

    def create_connector(self) -> "Connector":
        from connectors.table.connector import TableConnector

        return TableConnector(self)
