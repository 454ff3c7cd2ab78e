"""The config keys of a `sql` source."""

import re
from typing import TYPE_CHECKING, Literal

from connectors.database.urls import VariableName
from connectors.settings import Name
from connectors.table.settings import ColumnSettings

if TYPE_CHECKING:
    from connectors.protocols import Connector

_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.DOTALL)
_FROM_CLAUSE = re.compile(r"""\bfrom[\s(]+(?!select\b)([\w."]+)""", re.IGNORECASE)
_FROM_OPERAND = re.compile(r"\b(?:extract|substring|trim|overlay)\s*\([^()]*|\bdistinct\s+from\b", re.IGNORECASE)


class SqlSource(ColumnSettings):
    type: Literal["sql"] = "sql"
    url_env: VariableName
    query: Name
    items_query: Name | None = None

    @property
    def name(self) -> str:
        """The variable and the first table that `query` reads, so that editing the query keeps the source."""
        from_clause = _FROM_CLAUSE.search(_FROM_OPERAND.sub(" ", _COMMENT_OR_STRING.sub(" ", self.query)))
        table = from_clause[1].replace('"', "").lower() if from_clause else ""
        return f"sql {self.url_env} {table}".rstrip()

    def create_connector(self) -> "Connector":
        from connectors.sql.connector import SqlConnector

        return SqlConnector(self)
