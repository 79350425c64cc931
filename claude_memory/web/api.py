"""The web page's private HTTP API: the operations it may call, and its stream of changes."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping

import anyio
import orjson
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from claude_memory.contracts.corrections import (
    APPROVE_FACT,
    DECIDE,
    EDIT_FACT,
    FORGET,
    FORGET_MANY,
    MARK_PRIVATE,
    PROMOTE,
    REDO,
    REMEMBER,
    RESOLVE,
    RESTORE_FACT,
    UNDO,
    UNMARK_PRIVATE,
)
from claude_memory.contracts.distill import ESTIMATE_DISTILL
from claude_memory.contracts.facts import EXPLAIN
from claude_memory.contracts.history import RECAP
from claude_memory.contracts.operation import Operation
from claude_memory.contracts.projects import (
    LIST_PROJECTS,
    MERGE_PROJECTS,
    SPLIT_PROJECT,
    SUGGEST_JOINS,
)
from claude_memory.contracts.search import SEARCH
from claude_memory.contracts.status import STATUS
from claude_memory.contracts.team import SHARE, SHARING, UNSHARE
from claude_memory.contracts.web import (
    ACTIVITY,
    BRIEF_PREVIEW,
    COMPLETE_WORD,
    CONVERSATION,
    FACT_PAGE,
    FRAME,
    MENU_CHOICES,
    RECENT_PROBLEMS,
    SESSION_PAGE,
    SLOT_HISTORY,
    WAITING,
)
from claude_memory.errors import UsageError, UserError
from claude_memory.log import Event, describe_error, log
from claude_memory.records.text import Json, storable
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import perform
from claude_memory.web import operations  # noqa: F401 (importing it registers them)

OPERATIONS = frozenset(
    {
        BRIEF_PREVIEW,
        FRAME,
        SESSION_PAGE,
        RECAP,
        REMEMBER,
        REDO,
        FORGET_MANY,
        LIST_PROJECTS,
        MERGE_PROJECTS,
        SPLIT_PROJECT,
        SUGGEST_JOINS,
        ESTIMATE_DISTILL,
        APPROVE_FACT,
        DECIDE,
        EDIT_FACT,
        FORGET,
        PROMOTE,
        MARK_PRIVATE,
        UNMARK_PRIVATE,
        RESOLVE,
        RESTORE_FACT,
        UNDO,
        EXPLAIN,
        ACTIVITY,
        MENU_CHOICES,
        COMPLETE_WORD,
        CONVERSATION,
        FACT_PAGE,
        RECENT_PROBLEMS,
        SLOT_HISTORY,
        WAITING,
        SEARCH,
        STATUS,
        SHARE,
        SHARING,
        UNSHARE,
    }
)
CHANGE_GAP_SECONDS = 0.25
BEAT_SECONDS = 2
BEATS_BETWEEN_CHANGES = 15
"""Lag and problems can change with no write to the database."""


async def call_operation(memory: Memory, request: Request) -> Response:
    """Run an operation. The body is `{"project": root or null for all, "arguments": {...}}`."""
    name = request.path_params["name"]
    if name not in OPERATIONS:
        return _json({"error": "the page has no such operation: reload it"}, 404)
    try:
        caller, arguments = _parse(await request.body())
        return _json(await perform(memory, caller, Operation(name), arguments))
    except UserError as error:
        return _json({"error": storable(str(error))}, 400)
    except Exception as error:
        log(Event.OPERATION_FAILED, logging.ERROR, name=name, cause=describe_error(error))
        return _json({"error": describe_error(error)}, 500)


def stream_changes(memory: Memory, note_use: Callable[[], None]) -> Response:
    """Server-sent events: `changed` if something may have, and `beat` to show that we are alive.

    The stream ends when its token is replaced.
    """
    token = memory.ports.token

    async def events() -> AsyncIterator[str]:
        while memory.ports.token == token:
            changed = memory.database.changed
            yield "data: changed\n\n"
            await anyio.sleep(CHANGE_GAP_SECONDS)
            note_use()
            for _ in range(BEATS_BETWEEN_CHANGES):
                with anyio.move_on_after(BEAT_SECONDS):
                    await changed.wait()
                if changed.is_set() or memory.ports.token != token:
                    break
                yield "data: beat\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


def _parse(body: bytes) -> tuple[Caller, Json]:
    try:
        document = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise UsageError(f"the body is not JSON: {error.msg}") from error
    if not isinstance(document, dict) or not isinstance(document.get("arguments", {}), dict):
        raise UsageError("the body and its arguments must be objects")
    project = document.get("project")
    if project is not None and (not isinstance(project, str) or "\0" in project):
        raise UsageError("project must be a folder's path")
    return Caller(folder=project, all_projects=project is None), document.get("arguments", {})


def _json(content: Mapping[str, object], status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, media_type="application/json")
