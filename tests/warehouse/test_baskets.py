import random
from collections import Counter
from itertools import permutations

import pytest

from pipelines.warehouse.baskets import MAX_BASKET_SIZE

COMPANIONS_QUERY = "SELECT other_item_id FROM bought_together WHERE item_id = ? ORDER BY rank"


def write_baskets(project, baskets, name="orders.csv", guest_start=None):
    """Write one order per basket, and return its source. Baskets from index `guest_start` on have no customer."""
    rows = [
        ("" if index >= (guest_start or len(baskets)) else f"customer{index % 9}", item, f"order{index}")
        for index, basket in enumerate(baskets)
        for item in basket
    ]
    return project.write_rows(rows, name, ("customer_id", "sku", "order_id")) | {"basket": "order_id"}


def publish_sources(project, *sources, **settings):
    project.update_config(*sources, model="popular", **settings)
    return project.run_command("run").output


def list_companions(project, item_id):
    return [other_item_id for (other_item_id,) in project.run_query(COMPANIONS_QUERY, item_id)]


def test_counts_and_lift_equal_a_direct_computation(project):
    generator = random.Random(0)
    baskets = [generator.choices([f"item{index}" for index in range(30)], k=size) for size in [1, 2, 3, 5, 60] * 10]
    publish_sources(project, write_baskets(project, baskets, guest_start=25), top_n=50)
    item_counts = Counter(item for basket in baskets for item in set(basket))
    pair_counts = Counter(pair for basket in baskets for pair in permutations(set(basket), 2))
    rows = project.run_query("SELECT item_id, other_item_id, baskets, lift FROM bought_together")
    assert {(item, other): (count, lift) for item, other, count, lift in rows} == {
        (item, other): (count, pytest.approx(count * len(baskets) / item_counts[item] / item_counts[other]))
        for (item, other), count in pair_counts.items()
    }


def test_a_real_companion_outranks_a_best_seller_and_a_one_off_pair(project):
    baskets = [["bag", f"other{index}"] for index in range(60)]
    baskets += [["bag", "teapot"]] * 25 + [["bag", "teapot", "lid"]] * 4 + [["bag", "teapot", "rarity"]]
    publish_sources(project, write_baskets(project, baskets + [["lid"]] * 2))
    assert list_companions(project, "teapot") == ["lid", "bag", "rarity"]


def test_an_item_that_only_guests_bought_is_a_companion(project):
    publish_sources(project, write_baskets(project, [["cup"], ["teapot", "lid"], ["teapot", "lid"]], guest_start=1))
    assert project.run_query("FROM bought_together") == [("lid", 1, "teapot", 2, 1.5), ("teapot", 1, "lid", 2, 1.5)]


def test_hidden_and_unavailable_items_are_filtered_before_ranking(project):
    baskets = [["teapot", "lid", "cosy"]] * 5 + [["teapot", "cup"]] * 2 + [["other"]] * 9
    stock = [(item, item.title(), int(item != "lid")) for item in ("teapot", "lid", "cosy", "cup")]
    project.write_rows(stock, "products.csv", ("sku", "name", "stock"))
    source = write_baskets(project, baskets) | {"items": "products.csv"}
    publish_sources(project, source, top_n=1, hidden_items=["cosy"], item_filters=["stock>0"])
    assert (list_companions(project, "teapot"), list_companions(project, "lid")) == (["cup"], ["teapot"])


def test_equal_basket_ids_of_two_sources_are_separate_baskets(project):
    sources = [write_baskets(project, [["a", "b"]], "web.csv"), write_baskets(project, [["c", "d"]], "store.csv")]
    publish_sources(project, *sources)
    assert list_companions(project, "a") == ["b"]


def test_an_oversized_basket_is_left_out_with_a_note(project):
    baskets = [["a", "b"], ["a", *range(MAX_BASKET_SIZE)]]
    output = publish_sources(project, write_baskets(project, baskets, guest_start=1))
    assert "Baskets left out of bought_together for having over 2,000 items: 1." in output
    assert project.run_query("SELECT item_id, other_item_id FROM bought_together") == [("a", "b"), ("b", "a")]
