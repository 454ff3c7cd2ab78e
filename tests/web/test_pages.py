"""What the pages say, as a browser without scripts receives them."""

import re

import pytest

from tests.conftest import REPOSITORY
from tests.web.datasets import SEARCH_TITLES
from tests.web.markup import fetch_page, select_texts

pytestmark = pytest.mark.xdist_group("web")

DOCUMENTED_ADDRESSES = re.findall(r"`(/\w*\?[^`]+|/health)`", (REPOSITORY / "docs/dashboard.md").read_text())


@pytest.mark.parametrize("address", DOCUMENTED_ADDRESSES)
def test_a_documented_address_works_on_the_demo(server, address):
    page = fetch_page(server, address)
    assert not any("No item" in text or "Nothing" in text for text in select_texts(page, ".notice"))


@pytest.mark.parametrize(
    ("text", "expected_id", "other_matches"),
    [
        ("E.T.", "3", []),
        ("2001", "1", ["Lethal Weapon 2 (1989) (id 2001)"]),
        ("300", "2", ["Quiz Show (1994) (id 300)"]),
        ("id:300", "300", []),
        ("lodz", "8", []),
        ("emma", "6", ["Emma (1996) (id 7)"]),
    ],
)
def test_search_picks_the_best_item_and_offers_the_others(server, text, expected_id, other_matches):
    page = fetch_page(server, "/explore", dataset="shop", field="item", search=text)
    assert select_texts(page, "h1") == [SEARCH_TITLES[expected_id]]
    assert select_texts(page, "[aria-label='Other matches'] a")[:1] == other_matches


def test_an_address_takes_an_id_first_and_otherwise_offers_other_titles(server):
    assert select_texts(fetch_page(server, "/explore", dataset="shop", item=300), "h1") == ["Quiz Show (1994)"]
    page = fetch_page(server, "/explore", dataset="shop", item="lord of the rings")
    assert set(select_texts(page, "h1, [aria-label='Other matches'] a")) == {SEARCH_TITLES["4"], SEARCH_TITLES["5"]}


def test_a_user_is_found_by_the_name_that_pages_show(server):
    page = fetch_page(server, "/", dataset="movies", field="user", search="User 5")
    assert select_texts(page, "h1, [aria-label='Other matches']") == ["User 5"]


@pytest.mark.parametrize(
    ("address", "status_code", "message"),
    [
        ("/?dataset=movie", 404, "Did you mean movies?"),
        ("/?user=nobody", 404, "There is no user nobody"),
        ("/explore?item=zzz", 404, "No item has the id or title zzz"),
        ("/explore?field=item&search=zzz", 200, "Nothing matches zzz"),
        ("/?tag=Krime", 200, "No item has the tag Krime"),
        ("/try?like=1&tag=Krime", 200, "No item has the tag Krime"),
        ("/try?like=1&like=zzz", 200, "No item has the id or title zzz"),
        ("/?dataset=shop&filter=price>99", 200, "no available item with price>99"),
        ("/?dataset=shop&filter=cost>1", 200, "there is no attribute cost"),
        ("/?dataset=links&user=cat&tag=secret-ann", 200, "No item has the tag"),
        (f"/?user={'x' * 2001}", 422, "at most 2,000 characters"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_page_gives_the_true_reason_for_showing_nothing(server, address, status_code, message):
    assert message in " ".join(select_texts(fetch_page(server, address, status_code), ".notice"))


def test_filtered_rows_show_the_requested_tag_even_with_a_trailing_space(server):
    page = fetch_page(server, "/", dataset="shop", tag="Odd ")
    first_tags = select_texts(page, ".recommendations .tags > :first-child")
    assert len(first_tags) > 5
    assert set(first_tags) == {"odd"}


def test_filtered_rows_show_the_attribute(server):
    page = fetch_page(server, "/", dataset="shop", user="wholesale1", filter=["price>=3", "price<5"])
    assert sorted(select_texts(page, ".recommendations .matched")) == ["price 3", "price 4"]


def test_pages_name_the_published_measure_and_not_the_configs(site, server):
    site.update_config(dataset="critics", similarity="pearson")
    try:
        assert select_texts(fetch_page(server, "/compare", dataset="critics"), ".card:has(.badge) b") == ["Cosine"]
        assert "Nearest people by cosine" in select_texts(fetch_page(server, "/", dataset="critics"), "h2")
    finally:
        site.update_config(dataset="critics", similarity="cosine")


def test_explore_shows_what_is_bought_together_if_there_are_baskets(site, server):
    page = fetch_page(server, "/explore", dataset="shop", item=6)
    expected = [item["title"] for item in server.get_json("shop", "bought-together", item_id=6)["items"]]
    assert select_texts(page, "[aria-label='Bought together'] .title") == expected
    assert "Bought together" not in fetch_page(server, "/explore", dataset="movies").get_text()


def test_compare_gives_the_measures_of_the_public_macros(site, server):
    for kind, macro in (("users", "user_similarity"), ("items", "item_similarity")):
        [expected] = site.run_query(
            f"SELECT euclidean, pearson, jaccard, cosine FROM {macro}('4', '6')", dataset="shop"
        )
        page = fetch_page(server, "/compare", dataset="shop", kind=kind, a=4, b=6)
        assert select_texts(page, ".measures strong") == [f"{value:.3f}" for value in expected]
