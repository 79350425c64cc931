"""Operations that browse sessions, timelines and whole messages."""

from claude_memory.contracts.history import (
    GET,
    LIST_SESSIONS,
    TIMELINE,
    GetResult,
    SessionList,
    Timeline,
)
from claude_memory.errors import UsageError
from claude_memory.recall import history
from claude_memory.recall.presenter import Presenter
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store import sessions as stored
from claude_memory.store.connection import Db


@implements(LIST_SESSIONS)
async def sessions(
    memory: Memory, caller: Caller, *, limit: int = 20, offset: int = 0
) -> SessionList:
    view = await memory.view(caller)
    return await memory.database.read(
        lambda db: history.list_sessions(Presenter(db, view, caller.is_agent), limit, offset)
    )


@implements(TIMELINE)
async def timeline(
    memory: Memory,
    caller: Caller,
    *,
    id: str | None = None,
    session: str | None = None,
    file: str | None = None,
    limit: int | None = None,
    offset: int | None = None,
) -> Timeline:
    """What surrounds a message, a session, or a file's history. With none, the latest session."""
    if sum(map(bool, (id, session, file))) > 1:
        raise UsageError("give only one of id, session and file")
    view = await memory.view(caller)

    def read(db: Db) -> Timeline:
        reader = Presenter(db, view, caller.is_agent)
        if id:
            return history.around(reader, id, limit, offset)
        if file:
            return history.of_file(reader, file, limit or history.PAGE, offset or 0)
        if named := session or next((s.id for s in stored.sessions(db, view, 1)), None):
            return history.of_session(reader, named, limit or history.PAGE, offset or 0)
        return {"messages": [], "offset": 0, "total": 0, "note": "This project has no sessions."}

    return await memory.database.read(read)


@implements(GET)
async def get(memory: Memory, caller: Caller, *, ids: list[str], offset: int = 0) -> GetResult:
    if not ids:
        raise UsageError("ids must hold at least one id")
    view = await memory.view(caller)
    return await memory.database.read(
        lambda db: history.get(Presenter(db, view, caller.is_agent), ids, offset)
    )
