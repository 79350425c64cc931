"""The routes of the loopback port."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router

from claude_memory.agents import AGENTS
from claude_memory.mcp.roots import ask_for_roots, folder_from_roots
from claude_memory.mcp.server import build_server
from claude_memory.service.context import Memory
from claude_memory.service.ports import Port
from claude_memory.web.api import call_operation, stream_changes
from claude_memory.web.asgi import serve_asgi, size_limited
from claude_memory.web.guard import Guard, admit_to_files

MAX_BODY = 1024 * 1024
MAX_SESSIONS = 1000
STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


async def serve_port(memory: Memory, port: Port) -> None:
    """Serve the page, its API and MCP on a port, until cancelled."""
    ports, files = memory.ports, _read_files()
    # With sessions, since before 2026-07-28 a client's roots can be asked for only within one.
    sessions = StreamableHTTPSessionManager(_mcp_server(memory), max_sessions=MAX_SESSIONS)

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def events(request: Request) -> Response:
        return stream_changes(memory, port.note_use)

    async def static(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            return Response("Not Found", 404, media_type="text/plain")
        response = Response(files[name], media_type=MEDIA_TYPES[Path(name).suffix])
        if name == "index.html":
            admit_to_files(request, response, ports.token)
        return response

    router = Router(
        [
            Route("/health", health),
            Route("/mcp", StreamableHTTPASGIApp(sessions)),
            Route("/", static),
            Route("/static/{name:path}", static),
            Route("/api/events", events),
            Route("/api/{name}", partial(call_operation, memory), methods=["POST"]),
        ]
    )
    # The inner limit is for a chunked body, which declares no size.
    bounded = size_limited(RequestBodyLimitMiddleware(router, MAX_BODY), MAX_BODY)
    async with sessions.run():
        await serve_asgi(Guard(bounded, lambda: ports.token, port.note_use), port.socket)


def _mcp_server(memory: Memory) -> Server[Any]:
    """Generic clients ask for resources, and take an error for a broken server."""

    async def no_resources(*_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])

    server = build_server(memory, folder_of=folder_from_roots)
    server.middleware.append(ask_for_roots)
    server.add_request_handler("resources/list", types.PaginatedRequestParams, no_resources)
    return server


def _read_files() -> dict[str, bytes]:
    """Read once, so that an upgrade cannot serve a new page beside old operations."""
    found = (path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES)
    files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in found}
    titles = json.dumps({name: agent.title for name, agent in AGENTS.items()})
    return files | {"agents.js": f"export const AGENTS = {titles};\n".encode()}
