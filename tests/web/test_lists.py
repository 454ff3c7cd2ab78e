"""Lists that come from memory equal those of the services, for every model."""

from itertools import product
from random import Random

import numpy as np
import pytest

from pipelines.config.loading import load_config
from pipelines.services import batch
from pipelines.services.dismiss import dismiss_item
from pipelines.services.errors import InvalidArgumentError, NotFoundError
from pipelines.services.recommend import ListOptions, recommend_for_items, recommend_to_user
from pipelines.web import lists
from pipelines.web.item_masks import COMPARISONS, ItemMasks
from pipelines.web.ranker import load_ranker
from pipelines.web.snapshot import Snapshot
from pipelines.web.stored_lists import StoredLists
from tests.web.datasets import add_links

OPTIONS = [
    ListOptions(),
    ListOptions(n=3),
    ListOptions(n=70, tags=["Even"]),
    ListOptions(tags=["odd"], filters=["price<20"]),
]


def load_snapshot(project, name):
    snapshot = Snapshot(load_config(project.config).get_dataset(name))
    snapshot.get_cached(StoredLists)
    snapshot.get_cached(load_ranker)
    return snapshot


def disable_services(monkeypatch, *names):
    for name in names:
        monkeypatch.setattr(lists, name, lambda *_: pytest.fail("The list did not come from memory."))


def assert_same_list(ranked, result):
    expected_rows = result.fetch_rows()
    assert expected_rows
    assert ranked.rows == [pytest.approx(row, abs=1e-5) for row in expected_rows]
    assert list(ranked.notes) == result.notes


def assert_batch_equals_macro(monkeypatch, connection, dataset, user_ids, options):
    """Rank `user_ids` with the kernels, two in a block, and compare the rows with those of the macro."""
    expected_rows = batch.recommend_to_users(connection, dataset, user_ids, options).to_pylist()
    with monkeypatch.context() as patch:
        patch.setattr(batch, "MAX_USERS_SCORED_IN_SQL", 0)
        patch.setattr("pipelines.services.batch_ranking.BLOCK_USER_COUNT", 2)
        rows = batch.recommend_to_users(connection, dataset, user_ids, options).to_pylist()
    assert expected_rows
    assert rows == [pytest.approx(row, abs=1e-5) for row in expected_rows]


@pytest.mark.parametrize(
    ("value_column", "settings"),
    [
        ("rating", {"model": "auto"}),
        ("count", {"model": "auto", "repeats": True}),
        ("rating", {"model": "item_knn", "aggregate": "average"}),
        ("count", {"model": "user_knn"}),
    ],
    ids=str,
)
def test_lists_from_memory_equal_the_services(project, monkeypatch, value_column, settings):
    random = Random(0)
    rows = [
        (user, item, random.choice([1, 2, 4, 5, 5, ""]), 1_700_000_000 + random.randrange(10**7))
        for user in range(60)
        for item in random.sample(range(40), 12)
    ]
    items = [(item, f"Title {item}", "odd" if item % 2 else "even", item) for item in range(40)]
    project.write_rows(items, "items.csv", header=("item", "title", "tags", "price"))
    source = project.write_rows(rows, header=("user", "item", value_column, "timestamp")) | {"items": "items.csv"}
    project.update_config(source, hidden_items=["5"], item_filters=["price!=6"], **settings)
    project.run_command("run")
    for item_id in range(8, 16):
        project.run_command("dismiss", "data", 1, f"id:{item_id}")
    project.run_command("run")
    snapshot = load_snapshot(project, "data")
    disable_services(monkeypatch, "recommend_for_items", *["recommend_to_user"] * (settings["model"] != "user_knn"))

    with snapshot.open_cursor() as cursor:
        for item_id in range(8, 12):
            dismiss_item(cursor, snapshot.dataset, "1", f"id:{item_id}", undo=True)
            dismiss_item(cursor, snapshot.dataset, "1", f"id:{item_id + 10}")
        for options in OPTIONS:
            for user in ("0", "1", "nobody"):
                expected = recommend_to_user(cursor, snapshot.dataset, user, options)
                assert_same_list(lists.recommend_for_user(snapshot, user, options), expected)
            item_ids = [str(item) for item in random.sample(range(40), 3)]
            expected = recommend_for_items(cursor, dict.fromkeys(item_ids), options)
            assert_same_list(lists.recommend_for_likes(snapshot, item_ids, options), expected)
        assert_batch_equals_macro(monkeypatch, cursor, snapshot.dataset, ["7", "nobody", "1", "0", "59"], OPTIONS[-1])


def test_private_items_and_errors_are_treated_as_by_the_services(project, monkeypatch):
    add_links(project)
    project.update_config(dataset="links", model="tags")
    project.run_command("run")
    snapshot, options = load_snapshot(project, "links"), ListOptions(tags=["web"])
    with snapshot.open_cursor() as cursor:
        for user in ("ann", "bob", "cat"):
            expected = recommend_to_user(cursor, snapshot.dataset, user, options)
            assert_same_list(lists.recommend_for_user(snapshot, user, options), expected)
        assert_batch_equals_macro(monkeypatch, cursor, snapshot.dataset, ["cat", "ann", "bob"], options)
    with pytest.raises(NotFoundError):
        lists.recommend_for_likes(snapshot, ["https://example.org/diary"], options)
    with pytest.raises(InvalidArgumentError):
        lists.recommend_for_user(snapshot, "ann", ListOptions(filters=["year>1"]))
    assert "No item has the tag" in lists.recommend_for_user(snapshot, "ann", ListOptions(tags=["none"])).notes[0]


def test_masks_equal_the_filter_macro(project):
    items = [
        (
            item,
            f"Title {item}",
            item % 4 or "",
            ["true", "false", ""][item % 3],
            f"2024-01-0{item % 5 + 1}",
            "aBc"[item % 3],
        )
        for item in range(24)
    ]
    project.write_rows(items, "items.csv", header=("item", "title", "price", "is_new", "added", "grade"))
    source = project.write_rows([("ann", 0, 5), ("bob", 1, 5)]) | {"items": "items.csv"}
    project.update_config(source, model="popular")
    project.run_command("run")
    literals = {"Price": "2", "is_new": "true", "added": "2024-01-03", "grade": "b"}
    with Snapshot(load_config(project.config).get_dataset("data")).open_cursor() as cursor:
        masks = ItemMasks(cursor, np.ones(len(items), bool))
        for (name, literal), comparison in product(literals.items(), COMPARISONS):
            filters = [f"{name}{comparison}{literal}"]
            expected = cursor.execute("FROM internal.filter_items(?) ORDER BY item_key", [filters]).fetchall()
            selected = np.flatnonzero(masks.select_items(cursor, ListOptions(filters=filters)))
            assert selected.tolist() == [key for (key,) in expected], filters
