"""The dashboard's URLs: pages, search suggestions, the form that dismisses an item, and the check for new data."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from time import time
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse

from pipelines.services.dismiss import dismiss_item
from pipelines.services.errors import InvalidArgumentError, NotFoundError
from pipelines.services.search import format_id_search
from pipelines.web.access import TokenRequiredError
from pipelines.web.api_schemas import MAX_CONDITION_COUNT, MAX_LIKE_COUNT, MAX_TEXT_LENGTH
from pipelines.web.catalog import get_catalog
from pipelines.web.errors import DATASET_ERRORS, describe_error
from pipelines.web.pages.address import Address
from pipelines.web.pages.compare import build_compare
from pipelines.web.pages.context import PageContext, Row
from pipelines.web.pages.explore import build_explore
from pipelines.web.pages.for_you import build_for_you
from pipelines.web.pages.health import build_health
from pipelines.web.pages.search import SEARCH_FIELDS, add_other_matches, find_matches, submit_search
from pipelines.web.pages.try_it import build_try_it
from pipelines.web.reader import DatasetReader
from pipelines.web.rendering import render_template

HEALTH_REFRESH_SECONDS = 30
MAX_VALUE_COUNTS = {"like": MAX_LIKE_COUNT, "tag": MAX_CONDITION_COUNT, "filter": MAX_CONDITION_COUNT}


class Page(NamedTuple):
    """`build` returns the template's values. It is None for Health, which needs no snapshot."""

    title: str
    template: str
    build: Callable[[PageContext], Row] | None


PAGES = {
    "/": Page("For you", "for_you.html", build_for_you),
    "/explore": Page("Explore", "explore.html", build_explore),
    "/compare": Page("Compare", "compare.html", build_compare),
    "/try": Page("Try it", "try_it.html", build_try_it),
    "/health": Page("Health", "health.html", None),
}

router = APIRouter(include_in_schema=False)


def show_page(request: Request) -> Response:
    catalog, path = get_catalog(request), request.scope["path"]
    address = parse_address(request, path)
    dataset_name = address.get_value("dataset")
    values: Row = {
        "pages": PAGES,
        "datasets": [reader.dataset.name for reader in catalog.list_readers(request)],
        "config_error": catalog.config_error if catalog.can_read(request, None) else None,
        "version": compute_version(request, path),
        "requested_address": address,
        "page": None,
        "error": None,
    }
    status_code = 200
    try:
        reader = choose_reader(request)
        dataset_name = reader.dataset.name
        build = PAGES[path].build
        if build is None:
            values |= build_health(reader)
        else:
            snapshot = reader.get_snapshot()
            values["version"] = compute_version(request, path)
            with snapshot.open_cursor() as cursor:
                page = PageContext(address.drop_transient().set_values(dataset=dataset_name), snapshot, cursor)
                values |= {"page": page, "overview": page.overview}
                if redirect_address := apply_search(page, address):
                    return RedirectResponse(str(redirect_address), 303)
                values |= build(page)
    except DATASET_ERRORS as error:
        status_code, values["error"] = describe_error(error)
    values["address"] = values["page"].address if values["page"] else address.drop_transient()
    values |= {"dataset_name": dataset_name, "link": partial(create_link, dataset=dataset_name)}
    return render_template(PAGES[path].template, values, status_code)


for page_path in PAGES:
    router.add_api_route(page_path, show_page, methods=["GET", "HEAD"])


@router.get("/suggestions")
def get_suggestions(request: Request) -> Response:
    """Answer a search form's parameters with the label and the exact search text of each match."""
    address = parse_address(request, "/")
    field, text = address.get_value("field"), address.get_value("search")
    snapshot = choose_reader(request).get_snapshot()
    with snapshot.open_cursor() as cursor:
        matches = find_matches(PageContext(address, snapshot, cursor), field, text) if field and text else []
    return JSONResponse([{"label": match.label, "text": match.exact_text} for match in matches])


@router.post("/dismissals")
def submit_dismissal(request: Request, user: str, item: str, undo: bool = False) -> Response:
    """Dismiss an item or undo that, and return to For you with the other parameters unchanged."""
    snapshot = choose_reader(request).get_snapshot()
    with snapshot.open_cursor() as cursor:
        dismiss_item(cursor, snapshot.dataset, user, format_id_search(item), undo=undo)
    address = parse_address(request, "/").set_values(item=None, undo=None, dismissed=None if undo else item)
    return RedirectResponse(str(address), 303)


@router.get("/version")
def get_version(request: Request, path: str) -> Response:
    return PlainTextResponse(compute_version(request, path))


def parse_address(request: Request, path: str) -> Address:
    """Return `path` with the request's parameters, less the blank ones that a form submits."""
    address = Address(path, tuple((name, value) for name, value in request.query_params.multi_items() if value.strip()))
    for name, value in address.parameters:
        if len(value) > MAX_TEXT_LENGTH:
            raise InvalidArgumentError(f"The parameter {name} may have at most {MAX_TEXT_LENGTH:,} characters.")
    for name, max_count in MAX_VALUE_COUNTS.items():
        if len(address.get_values(name)) > max_count:
            raise InvalidArgumentError(f"The parameter {name} may be given at most {max_count} times.")
    return address


def create_link(path: str, **values: str | None) -> Address:
    return Address(path).set_values(**values)


def choose_reader(request: Request) -> DatasetReader:
    """Return the reader of the `dataset` parameter. The default is the first dataset that has been published."""
    catalog = get_catalog(request)
    if name := request.query_params.get("dataset"):
        return catalog.get_reader(request, name)
    if readers := catalog.list_readers(request):
        return min(readers, key=lambda reader: not reader.file.exists())
    if catalog.config.datasets or not catalog.can_read(request, None):
        raise TokenRequiredError
    raise NotFoundError("There are no datasets yet. Add one with `tastebud add`, then `tastebud run`.")


def apply_search(page: PageContext, address: Address) -> Address | None:
    """Act on the search parameters of `address`. Return the address to redirect to, if any."""
    field = address.get_value("field")
    if field in SEARCH_FIELDS:
        if text := address.get_value("search"):
            return submit_search(page, field, text.strip())
        if text := address.get_value("matched"):
            add_other_matches(page, field, text)
    return None


def compute_version(request: Request, path: str) -> str:
    """Return a digest that changes when the page at `path` would. An open page polls it."""
    catalog = get_catalog(request)
    try:
        reader = choose_reader(request)
    except NotFoundError:
        return sha256(repr(catalog.config_version).encode()).hexdigest()
    versions: list[object] = [catalog.config_version, reader.dataset.name, reader.loaded_version]
    if path == "/health":  # it shows ages, and locks that leave no trace in a file
        versions += [reader.get_run_version(), time() // HEALTH_REFRESH_SECONDS]
    return sha256(repr(versions).encode()).hexdigest()
