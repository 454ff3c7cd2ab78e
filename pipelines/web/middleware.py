"""Checks that apply to every request, and headers that go on every response."""

from fastapi import HTTPException, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipelines.common.loopback import CROSS_ORIGIN_MESSAGE, is_same_origin
from pipelines.web.access import AccessPolicy, TokenRequiredError
from pipelines.web.errors import create_error_response, is_api_request

MAX_BODY_BYTES = 16 * 1024
COOKIE_LIFETIME_SECONDS = 365 * 24 * 3600
RESPONSE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class SecurityMiddleware:
    """Refuses a request before its body is read. Access to a dataset is checked later, by `Catalog.get_reader`."""

    def __init__(self, app: ASGIApp, policy: AccessPolicy) -> None:
        self._app = app
        self._policy = policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_static = scope["path"].startswith("/static/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                cache_control = (b"cache-control", b"no-cache" if is_static else b"no-store")
                message["headers"] = [*message["headers"], *RESPONSE_HEADERS, cache_control]
            await send(message)

        request = Request(scope)
        try:
            responder = self._check_request(request, is_static) or self._app
        except HTTPException as error:
            responder = create_error_response(request, error)
        return await responder(scope, receive, send_with_headers)

    def _check_request(self, request: Request, is_static: bool) -> Response | None:
        """Return the response to a sign-in, or None to let `request` through. Raise HTTPException to refuse it."""
        if not is_same_origin(request.headers, self._policy.loopback_hosts):
            raise HTTPException(403, CROSS_ORIGIN_MESSAGE)
        is_read = request.method in ("GET", "HEAD")
        if is_read and not is_api_request(request) and "token" in request.query_params:
            return self._convert_token_to_cookie(request)
        may_be_anonymous = is_read and (is_static or self._policy.loopback_hosts is not None)
        if not may_be_anonymous and not self._policy.has_token(request):
            raise TokenRequiredError
        if "transfer-encoding" in request.headers:
            raise HTTPException(411, "A request body needs a Content-Length header.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(413, f"A request body may have at most {MAX_BODY_BYTES:,} bytes.")
        return None

    def _convert_token_to_cookie(self, request: Request) -> Response:
        """Redirect to the same page without the token, so that it stays out of bookmarks and copied links."""
        if not self._policy.is_token(request.query_params["token"]):
            raise TokenRequiredError
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"/{request.url.path.lstrip('/')}{'?' if query else ''}{query}", 303)
        response.set_cookie(
            self._policy.cookie_name, self._policy.token, COOKIE_LIFETIME_SECONDS, httponly=True, samesite="lax"
        )
        return response
