"""Each page's controls, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.polling import wait_until
from tests.web.browser import DESKTOP, PHONE, get_heading, get_link, get_region, get_titles, submit_text

pytestmark = pytest.mark.xdist_group("web")


def query_column(site, sql, dataset="movies"):
    return [row[0] for row in site.run_query(sql, dataset=dataset)]


def test_for_you(site, page):
    page.goto("/")
    expect(get_heading(page)).to_have_text("User 1")
    submit_text(page, "Find a user", "7")
    expect(get_heading(page)).to_have_text("User 7")
    stored = site.run_query("SELECT title, because FROM recommendations WHERE user_id = '7'", dataset="movies")
    expect(get_titles(page, "Recommendations")).to_have_text([title for title, _ in stored])
    expect(get_region(page, "Recommendations").locator("li").first).to_contain_text(f"Because of {stored[0][1]}")
    history = query_column(site, "SELECT title FROM user_history WHERE user_id = '7' ORDER BY occurred_at DESC")
    expect(get_titles(page, "History")).to_have_text(history)

    submit_text(page, "Tag", "Romance")
    tagged = query_column(site, "SELECT title FROM recommend_to('7', tag := 'Romance')")
    expect(get_titles(page, "Recommendations")).to_have_text(tagged)
    page.reload()
    expect(get_titles(page, "Recommendations")).to_have_text(tagged)
    get_link(page, "Romance", "Active filters").click()
    expect(get_titles(page, "Recommendations")).to_have_count(len(stored))

    [nearest_id] = query_column(site, "SELECT user_id FROM people_like('7', n := 1)")
    get_link(page, "Compare", "Nearest people").click()
    expect(get_heading(page)).to_have_text(f"User 7 and User {nearest_id}")


def test_why_opens_every_term_and_keeps_the_focus(site, page):
    [(item_id, score)] = site.run_query(
        "SELECT item_id, score FROM recommendations WHERE user_id = '2' AND rank = 3", dataset="shop"
    )
    reasons = query_column(site, f"SELECT because FROM why_recommended('2', '{item_id}')", "shop")
    page.goto("/?dataset=shop&user=2")
    page.get_by_role("link", name="Why?").nth(2).press("Enter")
    contributions = get_region(page, "Contributions")
    expect(contributions).to_contain_text(re.compile(rf"Score\s*{score:.3f}"))
    expect(get_link(page, "Close")).to_be_focused()

    get_link(page, f"{len(reasons) - 7} more").press("Enter")
    expect(contributions.locator("bdi")).to_have_text(reasons)
    expect(get_link(page, "Show fewer")).to_be_focused()


def test_not_interested_and_undo(page):
    page.goto("/?dataset=movies&user=3")
    titles = get_titles(page, "Recommendations")
    original = titles.all_inner_texts()
    page.get_by_role("button", name="Not interested").first.dblclick()
    expect(get_titles(page, "Dismissed items")).to_have_text(original[:1])
    expect(titles).to_contain_text(original[1:])
    expect(titles).to_have_count(len(original))
    expect(page.get_by_role("button", name="Not interested").first).to_be_focused()
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(titles).to_have_text(original)


def test_suggestions_by_keyboard_and_by_mouse(page):
    page.goto("/explore?dataset=shop")
    search_input = page.get_by_role("combobox")
    search_input.fill("emm")
    expect(page.get_by_role("option")).to_have_text(["Emma (1996) (id 6)", "Emma (1996) (id 7)"])
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        search_input.press(key)
    expect(page).to_have_url(re.compile("item=7$"))
    expect(search_input).to_be_focused()
    expect(search_input).to_have_value("")

    search_input.fill("lodz")
    page.get_by_role("option", name="Łódź").click()
    expect(get_heading(page)).to_have_text("Łódź (1999)")


def test_explore_and_back(site, page):
    page.goto("/explore?dataset=movies&item=moon")
    nearest = query_column(site, "SELECT title FROM items_like('Moon', n := 20)")
    expect(get_titles(page, "Nearest items")).to_have_text(nearest)
    get_link(page, nearest[2], "Graph").dblclick()
    expect(get_heading(page)).to_have_text(nearest[2])
    page.go_back()
    expect(get_heading(page)).to_have_text("Moon (2009)")


def test_compare(page):
    page.goto("/compare?dataset=critics&a=Mick+LaSalle")
    submit_text(page, "Change the second user", "jack")
    expect(get_heading(page)).to_have_text("Mick LaSalle and Jack Matthews")
    expect(page.locator(".measures strong")).to_have_text(["0.286", "0.211", "0.833", "0.929"])
    expect(page.locator(".scatter circle")).to_have_count(4)  # five films, of which two share a point
    expect(page.locator(".scatter text").get_by_text("Superman Returns")).to_be_visible()

    get_link(page, "Items").click()
    submit_text(page, "Change the first item", "just my luck")
    submit_text(page, "Change the second item", "lady")
    expect(get_heading(page)).to_have_text("Just My Luck and Lady in the Water")
    expect(page.get_by_text("3 users in common")).to_be_visible()


def test_try_it(site, page):
    page.goto("/try?dataset=shop")
    submit_text(page, "Add a favourite", "2001")
    submit_text(page, "Add a favourite", "emma")
    get_link(page, "Emma (1996) (id 7)", "Other matches").click()
    expect(page).to_have_url(re.compile("like=7"))
    submit_text(page, "Filter", "price>=10")
    expect(page).to_have_url(re.compile(r"like=1&.*like=7&.*filter=price"))
    expected = query_column(site, "SELECT title FROM recommend_for(['1', '7'], filters := ['price>=10'])", "shop")
    expect(get_titles(page, "Recommendations")).to_have_text(expected)

    get_link(page, "Emma (1996)", "Your favourites").press("Enter")
    expect(get_region(page, "Your favourites").get_by_role("link")).to_have_text(["2001: A Space Odyssey (1968)"])
    expect(get_region(page, "Your favourites").get_by_role("link")).to_be_focused()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_quick_clicks_lose_no_pick(page, viewport):
    page.set_viewport_size(viewport)
    page.goto("/try?dataset=movies")
    chips = get_region(page, "Popular").get_by_role("link")
    favourites = get_region(page, "Your favourites").get_by_role("link")
    titles = chips.all_inner_texts()[:6]
    boxes = [chips.nth(index).bounding_box() for index in range(6)]
    history_length = page.evaluate("history.length")

    def send_click(index):
        page.mouse.click(boxes[index]["x"] + 10, boxes[index]["y"] + 10)

    # Three clicks before the first response arrives.
    held_routes = []
    page.route("**/try?*", lambda route: held_routes.append(route), times=1)
    for index in range(3):
        send_click(index)
    wait_until(lambda: page.title() and held_routes)  # Playwright dispatches events only during a call
    expect(favourites).to_have_count(0)
    held_routes[0].continue_()
    expect(favourites).to_have_text(titles[:3])

    # Three more at the original positions, each after the page has changed.
    for index in range(3, 6):
        send_click(index)
        expect(favourites).to_have_text(titles[: index + 1])
    assert page.evaluate("history.length") == min(history_length + 6, 50)  # Chromium keeps 50 entries


def test_an_open_page_shows_each_publish(site, page):
    rows = [("ann", "a", 5), ("bob", "a", 5), ("bob", "first", 5)]
    site.update_config(site.write_rows(rows, "live.csv"), dataset="live", model="item_knn")
    page.goto("/?dataset=live&user=ann")
    expect(page.get_by_role("status")).to_contain_text("tastebud run live")
    site.run_command("run", "live")
    expect(get_titles(page, "Recommendations")).to_have_text(["first"])

    page.get_by_role("combobox").fill("half typed")
    site.write_rows([*rows, ("bob", "second", 4)], "live.csv")
    site.run_command("run", "live")
    expect(get_titles(page, "Recommendations")).to_have_text(["first", "second"])
    expect(page.get_by_role("combobox")).to_have_value("half typed")
