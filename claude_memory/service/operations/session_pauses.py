"""Pausing one session: it is neither captured nor briefed, while the others go on."""

import anyio

from claude_memory.contracts.capture import INGEST
from claude_memory.contracts.session_pauses import (
    PAUSE_SESSION,
    RESUME_SESSION,
    SessionPauseResult,
    SessionResumeResult,
)
from claude_memory.errors import UserError
from claude_memory.records.times import now, to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements, perform
from claude_memory.store import messages, session_pauses, sessions

MIN_WHOLE_ID_CHARS = 26
"""An id this long is taken as given, since its session may not have been captured yet."""


@implements(PAUSE_SESSION)
async def pause(memory: Memory, caller: Caller, *, session: str = "") -> SessionPauseResult:
    """`session` is an id or the start of one. By default it is the project's latest session."""
    id = await _find(memory, caller, session)
    started = await anyio.to_thread.run_sync(session_pauses.start, memory.settings.data, id, now())
    return {"paused": True, "since": to_iso(started.start), "session_id": id}


@implements(RESUME_SESSION)
async def resume(memory: Memory, caller: Caller, *, session: str = "") -> SessionResumeResult:
    id = await _find(memory, caller, session)
    was_paused = await anyio.to_thread.run_sync(session_pauses.end, memory.settings.data, id, now())
    return {"paused": False, "was_paused": was_paused, "session_id": id}


async def _find(memory: Memory, caller: Caller, session: str) -> str:
    if len(session) >= MIN_WHOLE_ID_CHARS:
        return await memory.database.read(messages.find_session, session) or session
    if not memory.in_service:
        await perform(memory, Caller(), INGEST, {})
    if session:
        if found := await memory.database.read(messages.find_session, session):
            return found
        raise UserError(f"no session has the id {session!r}: `claude-memory sessions` lists them")
    if latest := await memory.database.read(sessions.sessions, await memory.view(caller), 1):
        return latest[0].id
    raise UserError("this project has no session yet")
