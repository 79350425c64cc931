"""The routes of the service's Unix socket: operations, hook events and MCP."""

import importlib
import json
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claude_memory.client.wire import AGENT_HEADER, MAX_EVENT_BYTES, MAX_REQUEST_BYTES
from claude_memory.contracts.operation import Operation
from claude_memory.errors import UsageError, UserError
from claude_memory.log import Event, describe_error, log
from claude_memory.records.text import Json
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import perform
from claude_memory.web.asgi import size_limited

PROGRESS_SECONDS = 0.1
HEARTBEAT_SECONDS = 2
CALLER_FIELDS = ("folder", "all_projects", "is_agent", "request_id")


class SocketApp:
    """The ASGI app on the Unix socket. It needs no token: only its owner can open the socket."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._mcp: ASGIApp | None = None
        self._mcp_loaded = anyio.Event()

    async def run_mcp(self) -> None:
        """Load and run the MCP server. No other route waits for the slow import of the SDK."""
        await anyio.to_thread.run_sync(importlib.import_module, "claude_memory.mcp.server")
        from claude_memory.mcp.server import stateless_app

        async with stateless_app(self._memory) as self._mcp:
            self._mcp_loaded.set()
            await anyio.sleep_forever()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = MAX_EVENT_BYTES if scope["path"] == "/hook" else MAX_REQUEST_BYTES
        await size_limited(self._route, limit)(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, route = Request(scope, receive), scope["path"]
        with self._memory.lifetime.serving():
            try:
                if route == "/mcp":
                    await self._answer_mcp(scope, receive, send)
                elif route == "/hook":
                    await Response(await self._hook(request))(scope, receive, send)
                elif route.startswith("/operations/"):
                    await self._operate(route.rpartition("/")[2], request, send)
                else:
                    await Response(status_code=404)(scope, receive, send)
            except ClientDisconnect:
                return

    async def _answer_mcp(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_ending(message: Message) -> None:
            # The SDK fails what it is stopped in. With no answer, a client asks the next service.
            if self._memory.lifetime.ending.is_set():
                await anyio.sleep_forever()
            await send(message)

        await self._mcp_loaded.wait()
        assert self._mcp
        await self._mcp(scope, receive, send_unless_ending)

    async def _hook(self, request: Request) -> bytes:
        from claude_memory.delivery.hooks import handle_event

        agent = unquote(request.headers.get(AGENT_HEADER, "")) or None
        return await handle_event(self._memory, await request.body(), agent)

    async def _operate(self, name: str, request: Request, send: Send) -> None:
        asked = json.loads(await request.body())
        progress = _Progress()
        who = {key: value for key, value in asked["caller"].items() if key in CALLER_FIELDS}
        caller = Caller(**who, report=progress.report)

        async def tell(event: Json, more: bool = True) -> None:
            line = json.dumps(event, separators=(",", ":")).encode() + b"\n"
            await send({"type": "http.response.body", "body": line, "more_body": more})

        async def end_with_client() -> None:
            await request.receive()
            tasks.cancel_scope.cancel()

        await send({"type": "http.response.start", "status": 200, "headers": []})
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(progress.relay, tell)
            tasks.start_soon(end_with_client)
            outcome = await self._outcome(name, caller, asked["arguments"])
            await tell(outcome, more=False)
            tasks.cancel_scope.cancel()

    async def _outcome(self, name: str, caller: Caller, arguments: Json) -> Json:
        try:
            return {"result": await perform(self._memory, caller, Operation(name), arguments)}
        except Exception as error:
            if not isinstance(error, UserError):
                log(Event.OPERATION_FAILED, logging.ERROR, name=name, cause=describe_error(error))
            return {"error": describe_error(error), "usage": isinstance(error, UsageError)}


class _Progress:
    """Passes progress on, and shows the client that the service is alive when there is none."""

    def __init__(self) -> None:
        self._latest: tuple[int, int] | None = None
        self._moved = anyio.Event()

    def report(self, done: int, total: int) -> None:
        self._latest = done, total
        self._moved.set()

    async def relay(self, tell: Callable[[Json], Awaitable[None]]) -> None:
        while True:
            with anyio.move_on_after(HEARTBEAT_SECONDS):
                await self._moved.wait()
            self._moved = anyio.Event()
            await tell({"progress": self._latest})
            if self._latest:
                await anyio.sleep(PROGRESS_SECONDS)
