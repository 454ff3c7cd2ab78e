"""The search that the command, the Python API and the web server share."""

import pytest

from pipelines.config.loading import load_config
from pipelines.services.errors import AmbiguousItemError, InvalidArgumentError, NotFoundError
from pipelines.services.query import open_connection
from pipelines.services.search import find_user, resolve_item, search_items, search_users
from tests.project import Project

# Each item's title and number of users.
ITEMS = {
    "et": ("E.T. the Extra-Terrestrial (1982)", 1),
    "empire": ("Empire Strikes Back, The (1980)", 6),
    "odyssey": ("2001: A Space Odyssey (1968)", 2),
    "2001": ("Lethal Weapon 2 (1989)", 5),
    "sparta": ("300 (2007)", 2),
    "300": ("Quiz Show (1994)", 5),
    "cartoon": ("Lord of the Rings, The (1978)", 1),
    "fellowship": ("Lord of the Rings: The Fellowship of the Ring, The (2001)", 6),
    "alien": ("Alien (1979)", 4),
    "resurrection": ("Alien: Resurrection (1997)", 2),
    "lodz": ("Łódź Ghetto (1989)", 1),
    "strasse": ("Die Straße (1923)", 1),
    "emma1": ("Emma (1996)", 2),
    "emma2": ("Emma (1996)", 1),
    "72803b": ("", 1),
    "72803B": ("", 2),
    "hidden": ("Postage and Packing", 6),
}
USERS = ["5", "15", "José", "ann", "Ann", "user 7"]


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("search"))
    project.write_rows([(item_id, title) for item_id, (title, _) in ITEMS.items()], "items.csv", ("item", "title"))
    rows = [(user, item_id, 5) for item_id, (_, user_count) in ITEMS.items() for user in USERS[:user_count]]
    project.update_config(project.write_rows(rows) | {"items": "items.csv"}, model="popular", hidden_items=["hidden"])
    project.run_command("run")
    with open_connection(load_config(project.config).get_dataset("data")) as connection:
        yield connection


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E.T.", "et"),
        ("2001", "odyssey 2001 fellowship"),
        ("300", "sparta 300"),
        ("id:300", "300"),
        ("title:300", "sparta"),
        ("lord of the rings", "fellowship cartoon"),
        ("lord of the r", "fellowship cartoon"),
        ("rings fellow", "fellowship"),
        ("alien", "alien resurrection"),
        ("lodz", "lodz"),
        ("STRASSE", "strasse"),
        ("postage and packing", ""),
        (" ", ""),
        ("_", ""),
    ],
)
def test_search_ranks_matches(connection, text, expected):
    assert [match.item_id for match in search_items(connection, text, 10)] == expected.split()


def test_labels_identify_matches(connection):
    assert [match.label for match in search_items(connection, "title:emma", 10)] == [
        "Emma (1996) (id emma1)",
        "Emma (1996) (id emma2)",
    ]
    assert [match.label for match in search_items(connection, "300", 10)] == ["300 (2007)", "Quiz Show (1994) (id 300)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E.T.", "et"),
        ("title:Alien", "alien"),
        ("title:2001", "odyssey"),
        ("300.0", "300"),
        ("lord of the rings 1978", "cartoon"),
        ("72803b", "72803b"),
        ("Postage and Packing", "hidden"),
    ],
)
def test_unambiguous_text_resolves(connection, text, expected):
    assert resolve_item(connection, text).item_id == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2001", "2001 odyssey"), ("lord of the rings", "fellowship cartoon"), ("emma", "emma1 emma2")],
)
def test_ambiguous_text_lists_its_matches(connection, text, expected):
    with pytest.raises(AmbiguousItemError) as raised:
        resolve_item(connection, text)
    assert [match.item_id for match in raised.value.matches] == expected.split()


def test_unresolvable_text_is_an_error(connection):
    with pytest.raises(NotFoundError):
        resolve_item(connection, "postage")
    with pytest.raises(InvalidArgumentError, match="at most"):
        resolve_item(connection, "a " * 10_000)


def test_users_are_found_by_normalized_id(connection):
    assert [find_user(connection, text) for text in ("JOSE\u0301", "Ann", "ANN", "5.0")] == ["José", "Ann", None, "5"]
    assert search_users(connection, "User 5", 10) == ["5", "15"]
    assert search_users(connection, "User 7", 10) == ["user 7"]
