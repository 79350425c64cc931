"""Runs an ASGI app on a socket, as one task among others."""

import socket
from collections.abc import Awaitable, Callable

import anyio
import uvicorn

GRACE_SECONDS = 0.2


async def serve_asgi(app: Callable[..., Awaitable[None]], listener: socket.socket) -> None:
    """Until cancelled. `Server.serve` would take over signals and wake ten times a second."""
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
