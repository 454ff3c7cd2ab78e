"""Assembles the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from pipelines.web import api
from pipelines.web.access import AccessPolicy
from pipelines.web.catalog import Catalog
from pipelines.web.errors import EXPECTED_ERRORS, create_error_response
from pipelines.web.middleware import SecurityMiddleware
from pipelines.web.pages import routes


def create_app(catalog: Catalog, policy: AccessPolicy) -> FastAPI:
    """Return the application that serves `catalog`'s datasets to those whom `policy` admits."""

    @asynccontextmanager
    async def watch_files(_: FastAPI) -> AsyncIterator[None]:
        with catalog.watch_files():
            yield

    # FastAPI's documentation pages are off because they load scripts from the network.
    app = FastAPI(
        title="tastebud",
        version=version("tastebud"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=watch_files,
    )
    app.state.catalog, app.state.policy = catalog, policy
    app.include_router(api.router)
    app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(SecurityMiddleware, policy=policy)
    for error_type in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(error_type, create_error_response)
    return app
