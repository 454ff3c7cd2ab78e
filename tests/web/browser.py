"""Real Chromium, and the locators and actions that the browser tests share."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

OFFLINE_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_ARGUMENTS)


def submit_text(page, label, text):
    """Submit `text` and wait for the response, which could otherwise replace the next input while it is filled."""
    text_input = page.get_by_role("combobox", name=label)
    text_input.fill(text)
    previous_url = page.evaluate("location.href")
    text_input.press("Enter")
    expect(page).not_to_have_url(previous_url)


def get_region(page, label):
    return page.get_by_label(label, exact=True)


def get_link(page, name, region=None):
    return (get_region(page, region) if region else page).get_by_role("link", name=name, exact=True).first


def get_titles(page, region):
    return get_region(page, region).locator(".title > a:first-child")


def get_heading(page):
    return page.get_by_role("heading", level=1)
