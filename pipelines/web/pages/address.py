"""A page's URL, which holds all of its state."""

from dataclasses import dataclass
from urllib.parse import urlencode

# They describe the step that led to a page, so its links and forms do not pass them on.
TRANSIENT_PARAMETERS = frozenset({"search", "field", "matched", "dismissed"})


@dataclass(frozen=True)
class Address:
    """A path and query parameters. A name may repeat; where one value is expected, the last counts."""

    path: str
    parameters: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.path}?{self.query}" if self.parameters else self.path

    @property
    def query(self) -> str:
        return urlencode(self.parameters)

    def get_values(self, name: str) -> list[str]:
        return list(dict.fromkeys(value for key, value in self.parameters if key == name))

    def get_value(self, name: str) -> str | None:
        return next((value for key, value in reversed(self.parameters) if key == name), None)

    def set_values(self, **values: str | None) -> "Address":
        """Return a copy in which each name has only the given value, or is absent for None."""
        kept = [(name, value) for name, value in self.parameters if name not in values]
        return Address(self.path, (*kept, *((name, value) for name, value in values.items() if value)))

    def add_value(self, name: str, value: str) -> "Address":
        return Address(self.path, tuple(dict.fromkeys([*self.parameters, (name, value)])))

    def remove_value(self, name: str, value: str) -> "Address":
        return Address(self.path, tuple(pair for pair in self.parameters if pair != (name, value)))

    def drop_transient(self) -> "Address":
        return self.set_values(**dict.fromkeys(TRANSIENT_PARAMETERS))
