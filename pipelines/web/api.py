"""The JSON API. The docstrings of the endpoints appear in the OpenAPI description."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from pipelines.common.sql import Connection
from pipelines.services.dismiss import dismiss_item
from pipelines.services.neighbours import find_bought_together, find_similar_items, find_similar_users
from pipelines.services.recommend import ListOptions
from pipelines.services.results import QueryResult
from pipelines.services.search import format_id_search
from pipelines.services.status import Status
from pipelines.web import api_schemas as schemas
from pipelines.web.catalog import get_catalog
from pipelines.web.lists import find_stored_list, recommend_for_likes, recommend_for_user
from pipelines.web.reader import DatasetReader
from pipelines.web.snapshot import Snapshot

ERROR_DESCRIPTIONS = {
    401: "The token is needed, and is missing or wrong.",
    404: "There is no such dataset, user or item.",
    422: "A parameter is invalid.",
    503: "The dataset has not been published, or its file cannot be read.",
}

router = APIRouter(
    prefix="/api/datasets/{dataset}",
    responses={
        code: {"model": schemas.ErrorResponse, "description": text} for code, text in ERROR_DESCRIPTIONS.items()
    },
    generate_unique_id_function=lambda route: route.name,
)


@router.get(
    "/recommendations",
    response_model=schemas.ListResponse[schemas.RecommendedItem],
    openapi_extra={"parameters": schemas.RecommendationParameters.describe_parameters()},
)
async def get_recommendations(request: Request, dataset: str) -> Response:
    """Recommend items to a user, or to a newcomer who likes some items."""
    reader = get_catalog(request).get_reader(request, dataset)
    parameters = schemas.RecommendationParameters.from_query(request.query_params)
    options = ListOptions(parameters.n, parameters.tag, parameters.filter)
    # A stored list is answered on the event loop: handing it to a thread would take longer than the look-up.
    snapshot = reader.find_loaded_snapshot()
    if snapshot and parameters.user_id and (rows := find_stored_list(snapshot, parameters.user_id, options)):
        return _create_list_response(snapshot, rows, [])
    return await run_in_threadpool(_compute_recommendations, reader, parameters, options)


@router.get("/similar-items", response_model=schemas.ListResponse[schemas.SimilarItem])
def get_similar_items(
    request: Request, dataset: str, parameters: Annotated[schemas.ItemParameters, Query()]
) -> Response:
    """List an item's nearest neighbours."""
    return _query_neighbours(request, dataset, find_similar_items, format_id_search(parameters.item_id), parameters.n)


@router.get("/similar-users", response_model=schemas.ListResponse[schemas.SimilarUser])
def get_similar_users(
    request: Request, dataset: str, parameters: Annotated[schemas.UserParameters, Query()]
) -> Response:
    """List a user's nearest neighbours."""
    return _query_neighbours(request, dataset, find_similar_users, parameters.user_id, parameters.n)


@router.get("/bought-together", response_model=schemas.ListResponse[schemas.CompanionItem])
def get_bought_together(
    request: Request, dataset: str, parameters: Annotated[schemas.ItemParameters, Query()]
) -> Response:
    """List the items that share baskets with an item."""
    return _query_neighbours(request, dataset, find_bought_together, format_id_search(parameters.item_id), parameters.n)


@router.post("/dismissals")
def post_dismissal(request: Request, dataset: str, body: schemas.DismissalRequest) -> schemas.DismissalResponse:
    """Stop recommending an item to a user, at once. It always needs the token."""
    snapshot = get_catalog(request).get_reader(request, dataset).get_snapshot()
    with snapshot.open_cursor() as cursor:
        dismissal = dismiss_item(cursor, snapshot.dataset, body.user_id, format_id_search(body.item_id), undo=body.undo)
    return schemas.DismissalResponse(**dismissal._asdict(), is_dismissed=not body.undo)


@router.get("/status")
def get_status(request: Request, dataset: str) -> Status:
    """Report what `tastebud status` does. The response is 200 even if the last run failed."""
    return get_catalog(request).get_reader(request, dataset).get_status()


def _compute_recommendations(
    reader: DatasetReader, parameters: schemas.RecommendationParameters, options: ListOptions
) -> Response:
    snapshot = reader.get_snapshot()
    if parameters.user_id:
        ranked = recommend_for_user(snapshot, parameters.user_id, options)
    else:
        ranked = recommend_for_likes(snapshot, parameters.like, options)
    return _create_list_response(snapshot, ranked.rows, ranked.notes)


def _query_neighbours(
    request: Request, dataset: str, find: Callable[[Connection, str, int], QueryResult[Any]], name: str, n: int
) -> Response:
    snapshot = get_catalog(request).get_reader(request, dataset).get_snapshot()
    with snapshot.open_cursor() as cursor:
        result = find(cursor, name, n)
        return _create_list_response(snapshot, result.fetch_rows(), result.notes)


def _create_list_response(snapshot: Snapshot, rows: Sequence[NamedTuple], notes: Sequence[str]) -> Response:
    """Serialize without validating against the response model, which would double the time of a stored list."""
    keys = [field.removeprefix("other_") for field in rows[0]._fields] if rows else []
    items = [dict(zip(keys, row, strict=True)) for row in rows]
    content = {"items": items, "published_at": snapshot.published_at, "notes": notes}
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
