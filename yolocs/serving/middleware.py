"""The ASGI middleware around every route: access control, response headers and request counts."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yolocs.serving.access import find_access_error
from yolocs.serving.metrics import ServerMetrics

DISCARD_TIMEOUT_SECONDS = 5
RESPONSE_HEADERS = (
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"default-src 'self'; img-src blob: data:; base-uri 'none'; frame-ancestors 'none'"),
    (b"cache-control", b"no-store"),
)


class AccessMiddleware:
    """Applies `find_access_error`, adds `RESPONSE_HEADERS`, and counts responses. Only `paths` become labels."""

    def __init__(self, app: ASGIApp, api_key: str, metrics: ServerMetrics, paths: Collection[str]) -> None:
        self._app, self._api_key, self._metrics, self._paths = app, api_key, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, headers = scope["path"], Headers(scope=scope)
        has_unread_body = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def receive_message() -> Message:
            nonlocal has_unread_body
            message = await receive()
            has_unread_body = message.get("more_body", False)
            return message

        async def send_message(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(path if path in self._paths else "other", message["status"]).inc()
                message["headers"] = [*message["headers"], *RESPONSE_HEADERS]
            elif has_unread_body and not message.get("more_body"):
                # Closing during an upload resets the connection, and the client then never reads the error response.
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(DISCARD_TIMEOUT_SECONDS):
                        while has_unread_body:
                            await receive_message()
                message = {"type": "http.response.body"}
            await send(message)

        app = self._app
        if error := find_access_error(path, headers, self._api_key):
            status, detail = error
            app = JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        await app(scope, receive_message, send_message)
