"""Runs the application in uvicorn."""

import socket

import uvicorn
from starlette.types import ASGIApp

from yolocs.runtime.log import log

KEEP_ALIVE_SECONDS = 75
"""It exceeds the 60 s of common load balancers, which could otherwise send a request on a connection as it closes."""


class HttpServer(uvicorn.Server):
    """Serves `app`. On SIGTERM or SIGINT, it stops listening and finishes the requests in progress."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                ws="none",
                lifespan="off",
                workers=1,
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            log.info(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}. Ctrl-C stops the server.")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Finishing the requests in progress.")
        await super().shutdown(sockets)
