"""One project, one server and one browser for all the web tests."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.conftest import require_dependency
from tests.project import Project
from tests.web import datasets
from tests.web.browser import DESKTOP, launch_chromium
from tests.web.server import run_dashboard

TIMEOUT_MILLISECONDS = 90_000
expect.set_options(timeout=TIMEOUT_MILLISECONDS)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """The shared project. A test may add a dataset of its own, and must leave the others as they were."""
    project = Project(tmp_path_factory.mktemp("site"))
    for add_dataset in (datasets.add_demo_datasets, datasets.add_shop, datasets.add_markup, datasets.add_links):
        add_dataset(project)
    project.run_command("run")
    return project


@pytest.fixture(scope="package")
def server(site):
    with run_dashboard(site) as server:
        yield server
    assert server.process.returncode == 0
    assert "Traceback" not in server.output, server.output
    assert server.token not in server.output


@pytest.fixture(scope="package")
def browser():
    require_dependency(shutil.which("chromium"), "needs chromium on the PATH")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def signed_in_page(server, browser):
    page = browser.new_page(base_url=server.url)
    page.set_default_timeout(TIMEOUT_MILLISECONDS)
    page.goto(f"/?token={server.token}")
    return page


@pytest.fixture
def page(server, signed_in_page):
    """Fails its test if the page throws, violates the content security policy or requests another origin."""
    violations = []
    listeners = {
        "pageerror": lambda error: violations.append(error),
        "request": lambda request: request.url.startswith(server.url) or violations.append(request.url),
        "console": lambda message: "Content Security Policy" in message.text and violations.append(message.text),
    }
    signed_in_page.set_viewport_size(DESKTOP)
    for event, listener in listeners.items():
        signed_in_page.on(event, listener)
    yield signed_in_page
    signed_in_page.goto("about:blank")
    for event, listener in listeners.items():
        signed_in_page.remove_listener(event, listener)
    assert violations == []
