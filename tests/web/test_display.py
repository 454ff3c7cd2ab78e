"""Charts, phone width, keyboard access, markup and privacy, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.browser import PHONE, get_heading, get_link, get_region, get_titles, submit_text
from tests.web.datasets import LONG_TITLE, MARKUP

pytestmark = pytest.mark.xdist_group("web")

SHOP_ADDRESSES = [
    "/?dataset=shop&user=2&tag=odd",
    "/explore?dataset=shop&item=hp1",
    "/compare?dataset=shop&kind=items&a=hp1&b=hp2",
    "/try?dataset=shop&like=hp1&like=hp2",
    "/health?dataset=shop",
]
# The texts that are clipped, off the screen or smaller than 10 px. A graph's node may clip a very long title.
LIST_ILLEGIBLE_TEXTS = """() => [...document.querySelectorAll("main :is(bdi, h1, small, text, .title, .label)")]
    .filter(element => element.checkVisibility())
    .filter(element => {
        const box = element.getBoundingClientRect();
        const scale = element.getScreenCTM ? element.closest("svg").getScreenCTM().a : 1;
        const size = parseFloat(getComputedStyle(element).fontSize) * scale;
        const isClipped = !element.closest("svg") && element.scrollWidth > element.clientWidth + 1;
        return isClipped || size < 10 || box.left < 0 || box.right > innerWidth;
    })
    .map(element => element.textContent)"""


def test_count_axes_are_labelled_exactly(page):
    page.goto("/compare?dataset=shop&a=wholesale1&b=wholesale2")
    for axis in "xy":
        expect(page.locator(f".axis.{axis} text")).to_have_text(["200", "500", "1,000", "2,000"])


@pytest.mark.parametrize("timezone_id", ["Asia/Tokyo", "America/Los_Angeles"])
def test_times_do_not_depend_on_the_browsers_zone(site, server, browser, timezone_id):
    [(started_at,)] = site.run_query("SELECT started_at FROM runs", dataset="shop")
    with browser.new_context(base_url=server.url, timezone_id=timezone_id) as context:
        page = context.new_page()
        page.goto(f"/health?dataset=shop&token={server.token}")
        expect(get_region(page, "Runs")).to_contain_text(f"{started_at:%Y-%m-%d %H:%M:%S}")
        expect(page.get_by_role("heading", name="Latest runs")).to_contain_text("UTC")
        labels, bars = page.locator(".activity .axis.x text"), page.locator(".activity .series rect")
        expect(labels).to_have_text(["Mar 2024", "Apr 2024", "May 2024"])
        for label, bar in zip(labels.all(), bars.all(), strict=True):
            label_box, bar_box = label.bounding_box(), bar.bounding_box()
            assert bar_box["x"] < label_box["x"] + label_box["width"] / 2 < bar_box["x"] + bar_box["width"]


def test_every_page_is_legible_on_a_phone(page):
    page.set_viewport_size(PHONE)
    for address in SHOP_ADDRESSES:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
        assert page.evaluate(LIST_ILLEGIBLE_TEXTS) == [], address
        if address.startswith("/compare"):
            expect(get_heading(page)).to_have_text(f"{LONG_TITLE.format(1)} and {LONG_TITLE.format(2)}")
        elif address.startswith("/try"):
            expect(get_region(page, "Your favourites")).to_be_in_viewport(ratio=1)


def test_the_keyboard_reaches_every_control(page):
    for address in (
        "/?dataset=critics",
        "/explore?dataset=critics",
        "/compare?dataset=critics",
        "/try?dataset=critics",
    ):
        page.goto(address)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")  # the link that skips the header
        for control in page.locator("main :is(a, button, input):visible").element_handles():
            page.keyboard.press("Tab")
            assert control.evaluate("element => element.matches(':focus-visible')"), (address, control.inner_text())


def test_markup_stays_text_and_only_web_urls_are_links(page):
    def expect_markup_as_text(locator):
        expect(locator.filter(has_text=MARKUP).first).to_be_attached()
        expect(page.locator("img, main script, a[href^='javascript']")).to_have_count(0)

    page.goto("/?dataset=markup&user=x")
    expect_markup_as_text(get_titles(page, "Recommendations"))
    expect(page.locator("a:not([href^='/'], [href^='#'])")).to_have_attribute("href", "https://example.org/?a=1&b=2")
    submit_text(page, "Tag", MARKUP)
    expect_markup_as_text(get_region(page, "Active filters"))
    get_titles(page, "Recommendations").click()
    expect_markup_as_text(get_heading(page))
    expect_markup_as_text(get_region(page, "Graph"))
    page.wait_for_load_state()  # suggestions need the page's script
    page.get_by_role("combobox").fill("onerror")
    expect_markup_as_text(page.get_by_role("option"))
    submit_text(page, "Find an item", f"no {MARKUP} such")
    expect_markup_as_text(page.get_by_role("status"))
    get_link(page, "Compare", "Nearest items").click()
    expect_markup_as_text(page.locator(".scatter title"))
    get_link(page, "Try it").click()
    get_link(page, MARKUP, "Popular").click()
    expect_markup_as_text(get_region(page, "Your favourites"))
    expect_markup_as_text(get_region(page, "Recommendations"))


def test_no_page_names_what_a_user_holds_privately(page):
    def assert_absent(*words):
        content = page.content().lower()
        assert [word for word in words if word in content] == [], page.url

    page.goto("/?dataset=links&user=ann")
    expect(get_titles(page, "History")).to_have_text(["Open page"])
    expect(get_region(page, "Recommendations")).to_contain_text("Because of a private item")
    get_link(page, "Why?").click()
    expect(get_region(page, "Contributions")).to_contain_text("Private or hidden items")
    assert_absent("secret", "diary", "clinic")
    for pair in ("a=ann&b=bob", "a=bob&b=ann"):
        page.goto(f"/compare?dataset=links&{pair}")
        expect(page.get_by_text("1 item in common")).to_be_visible()
        assert_absent("secret", "diary", "clinic")
    page.goto("/compare?dataset=links&kind=items&a=clinic&b=open")
    expect(page.get_by_text("1 user in common")).to_be_visible()
    for address in ("/?user=bob&", "/?user=cat&", "/try?", "/health?", "/explore?item=clinic&"):
        page.goto(f"{address}dataset=links")
        assert_absent("secret", "diary")
    expect(page.get_by_text("2 users")).to_be_visible()
    for text in ("https://example.org/diary", "secret"):
        submit_text(page, "Find an item", text)
        expect(page.get_by_text(f"Nothing matches {text}")).to_be_visible()
