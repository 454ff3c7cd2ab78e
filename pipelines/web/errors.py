"""Turns exceptions into responses: JSON for the API, a page for everything else."""

import duckdb
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from connectors.errors import TastebudError
from connectors.redact import redact_secrets
from pipelines.services.errors import InvalidArgumentError, NotFoundError
from pipelines.web.rendering import render_template

DATASET_ERRORS = (TastebudError, OSError, duckdb.Error)
EXPECTED_ERRORS = (HTTPException, RequestValidationError, *DATASET_ERRORS)


def is_api_request(request: Request) -> bool:
    return request.scope["path"].startswith("/api/")


def describe_error(error: Exception) -> tuple[int, str]:
    """Return the HTTP status code and the message for `error`."""
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            problems = (
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
                for problem in error.errors()
            )
            return 422, "; ".join(problems)
        case NotFoundError():
            return 404, str(error)
        case InvalidArgumentError():
            return 422, str(error)
    if isinstance(error, DATASET_ERRORS):
        return 503, redact_secrets(str(error))
    return 500, "The server failed. Its log has the details."


def create_error_response(request: Request, error: Exception) -> Response:
    status_code, message = describe_error(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if is_api_request(request):
        return JSONResponse({"detail": message}, status_code, headers)
    response = render_template("error.html", {"message": message}, status_code)
    response.headers.update(headers or {})
    return response
