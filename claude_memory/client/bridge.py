"""`serve-mcp`: a proxy between an MCP client's standard streams and the service's socket."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from claude_memory import __version__
from claude_memory.client.on_demand import run_service_once
from claude_memory.client.operations import call_service
from claude_memory.client.roots import EDITORS, ProjectFolder
from claude_memory.client.wire import (
    AGENT_HEADER,
    FOLDER_HEADER,
    MAX_REQUEST_BYTES,
    PAUSED_HEADER,
    REQUEST_HEADER,
    SESSION_HEADER,
    NoServiceError,
    header_value,
    is_agent_paused,
    post,
    too_large,
)
from claude_memory.contracts.service import ATTEND, GIVE_WAY
from claude_memory.errors import UserError

Json = dict[str, Any]

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
BATCH_VERSION = "2025-03-26"
"""The only version of the protocol that has batches."""
CONNECT_SECONDS = 45
REPLY_SECONDS = 50
RESTART_SECONDS = 2
"""How long a service that was there is given to come back, before another is started."""
PARTING_SECONDS = 8
MAX_HEADER_CHARS = 16_000
"""The service drops a connection with far longer headers, which would look like a restart."""
PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603


def run_bridge(options: list[str]) -> None:
    named = dict(zip(options[::2], options[1::2], strict=False))
    if len(options) % 2 or named.keys() - {"--agent", "--project"}:
        print("usage: claude-memory serve-mcp [--project DIR] [--agent NAME]", file=sys.stderr)
        sys.exit(2)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))
    try:
        folder = os.path.abspath(os.path.expanduser(named.get("--project", ".")))
    except FileNotFoundError:
        sys.exit("claude-memory: the current folder no longer exists")
    bridge = Bridge(folder, named.get("--agent", ""), is_pinned="--project" in named)
    threading.Thread(target=bridge.attend, daemon=True).start()
    carriers: list[threading.Thread] = []
    for line in filter(bytes.strip, sys.stdin.buffer):
        carriers = [thread for thread in carriers if thread.is_alive()]
        if work := bridge.receive(line):
            carriers.append(threading.Thread(target=work, daemon=True))
            carriers[-1].start()
    deadline = time.monotonic() + PARTING_SECONDS
    for thread in carriers:
        thread.join(max(deadline - time.monotonic(), 0))


class Bridge:
    """Forwards one client's JSON-RPC requests to the service, and starts one if none runs.

    Each request gets one reply or one error, unless the client cancels it. If the service crashes
    or restarts meanwhile, the request is sent again under the same id, so that its writes are not
    doubled. The bridge stores nothing, so its own crash loses only the replies on their way.
    """

    def __init__(self, folder: str, agent: str, *, is_pinned: bool) -> None:
        asks_for_roots = agent in EDITORS and not is_pinned
        self._folder = ProjectFolder(folder, self._write if asks_for_roots else None)
        self._cancellations: dict[str, threading.Event] = {}
        """For each request under way, by the `repr` of its id."""
        self._headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            AGENT_HEADER: header_value(agent),
            SESSION_HEADER: header_value(os.environ.get("CLAUDE_CODE_SESSION_ID", "")),
            PAUSED_HEADER: "1" if is_agent_paused() else "",
        }
        self._version: str | None = None
        self._has_answered = False
        self._starting = threading.Lock()
        """Held for as long as a service that this bridge started is alive."""
        self._start_failed_at = 0.0
        self._output_lock = threading.Lock()

    def attend(self) -> None:
        """Stay connected, which is what keeps an on-demand service alive."""
        with suppress(NoServiceError, UserError):  # The first request starts one, or says why not.
            call_service(GIVE_WAY, {"to_version": __version__})
        while True:
            with suppress(NoServiceError, UserError):
                call_service(ATTEND)
            time.sleep(1)

    def receive(self, line: bytes) -> Callable[[], None] | None:
        """Take the client's next line. Returns the work of answering it, which may be slow."""
        try:
            parsed = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return partial(self._write, _error(None, PARSE_ERROR, "that line is not JSON"))
        is_batch = isinstance(parsed, list) and bool(parsed) and self._version == BATCH_VERSION
        answers = list(filter(None, map(self._accept, parsed if is_batch else [parsed])))

        def reply() -> None:
            if replies := [reply for answer in answers if (reply := answer())]:
                self._write(replies if is_batch else replies[0])

        return reply if answers else None

    def _accept(self, message: object) -> Callable[[], Json | None] | None:
        """Returns the function that gets the message's reply, if it is to have one."""
        if not isinstance(message, dict):
            return partial(_error, None, INVALID_REQUEST, "a message must be one JSON object")
        self._folder.observe(message)
        if "id" in message and "method" in message:
            cancelled = self._cancellations[repr(message["id"])] = threading.Event()
            return partial(self._reply_unless, cancelled, message)
        if message.get("method") == "notifications/cancelled":
            id = _object(message.get("params")).get("requestId")
            if under_way := self._cancellations.get(repr(id)):
                under_way.set()
        return None  # The service keeps no session, so a notification has nothing to change there.

    def _reply_unless(self, cancelled: threading.Event, request: Json) -> Json | None:
        reply = self._forward(request, cancelled)
        self._cancellations.pop(repr(request["id"]), None)
        return None if cancelled.is_set() else reply

    def _forward(self, request: Json, cancelled: threading.Event) -> Json:
        body = _encoded(request)
        if len(body) > MAX_REQUEST_BYTES:
            return _error(request["id"], INVALID_REQUEST, too_large(len(body)))
        headers = self._headers_for(json.loads(body))
        if sum(map(len, headers.values())) > MAX_HEADER_CHARS:
            reason = f"the method, name or version is too long: over {MAX_HEADER_CHARS:,} bytes"
            return _error(request["id"], INVALID_REQUEST, reason)
        try:
            reply = self._exchange(body, headers, cancelled)
        except UserError as error:
            return _error(request["id"], INTERNAL_ERROR, str(error))
        if request["method"] == "initialize" and "result" in reply:
            self._version = reply["result"]["protocolVersion"]
        return reply | {"id": request["id"]}

    def _headers_for(self, message: Json) -> dict[str, str]:
        params = _object(message.get("params"))
        named = {
            "MCP-Protocol-Version": _object(params.get("_meta")).get(VERSION_KEY, self._version),
            "Mcp-Method": message["method"],
            "Mcp-Name": params.get("name") or params.get("uri"),
            FOLDER_HEADER: self._folder.current(),
            REQUEST_HEADER: os.urandom(16).hex(),
        }
        return self._headers | {name: header_value(str(v)) for name, v in named.items() if v}

    def _exchange(self, body: bytes, headers: dict[str, str], cancelled: threading.Event) -> Json:
        """Requests are safe to repeat, so one that meets a restart is simply sent again."""
        began = time.monotonic()
        start_at = began + (RESTART_SECONDS if self._has_answered else 0)
        while (now := time.monotonic()) < began + CONNECT_SECONDS and not cancelled.is_set():
            try:
                with closing(post("/mcp", body, headers, REPLY_SECONDS)) as reply:
                    answer = reply.body()
                self._has_answered = True
                with suppress(ValueError):  # A restart can cut an answer short.
                    return dict(json.loads(answer))
                if 400 <= reply.status < 500:
                    raise UserError(answer.decode(errors="replace")[:200])
            except NoServiceError:
                if self._start_failed_at > began:
                    break
                if now >= start_at and self._starting.acquire(blocking=False):
                    threading.Thread(target=self._run_service, daemon=True).start()
                    start_at = now + RESTART_SECONDS
            time.sleep(0.02)
        raise UserError("the memory service does not answer: `claude-memory doctor` says why")

    def _run_service(self) -> None:
        try:
            if not run_service_once():
                self._start_failed_at = time.monotonic()
        finally:
            self._starting.release()

    def _write(self, message: Json | list[Json]) -> None:
        with self._output_lock:
            try:
                sys.stdout.buffer.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
                sys.stdout.buffer.flush()
            except BrokenPipeError:
                os._exit(0)


def _error(id: object, code: int, reason: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": reason}}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _encoded(message: Json) -> bytes:
    """With no lone surrogate, for which the SDK would refuse the whole message."""
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")
