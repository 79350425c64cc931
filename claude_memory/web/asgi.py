"""Runs an ASGI app on a socket, as one task among others."""

import socket
from collections.abc import Awaitable, Callable

import anyio
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from claude_memory.client.wire import too_large

GRACE_SECONDS = 0.2
DRAIN_SECONDS = 1
INVALID_REQUEST = -32600


def size_limited(app: ASGIApp, limit: int) -> ASGIApp:
    """Refuses a request that declares a larger body, with a JSON-RPC error that names the limit."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        size = int(Request(scope).headers.get("content-length", 0))
        if size <= limit:
            await app(scope, receive, send)
            return
        # A client that is cut off while it sends sees a broken pipe, and never the reason.
        with anyio.move_on_after(DRAIN_SECONDS):
            while (await receive()).get("more_body"):
                pass
        error = {"code": INVALID_REQUEST, "message": too_large(size, limit)}
        await JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 413)(
            scope, receive, send
        )

    return limited


async def serve_asgi(app: Callable[..., Awaitable[None]], listener: socket.socket) -> None:
    """Serve until cancelled. `Server.serve` would take over signals and wake ten times a second."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup(sockets=[listener])
    try:
        await anyio.sleep_forever()
    finally:
        for accepting in server.servers:
            accepting.close()
        with anyio.move_on_after(GRACE_SECONDS, shield=True):
            while server.server_state.tasks:
                await anyio.sleep(0.01)
        # Dropped without an answer, so that clients ask the next service.
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        for task in server.server_state.tasks:
            task.cancel()
