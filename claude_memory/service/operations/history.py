"""Operations that browse sessions, recaps, timelines and whole messages."""

from claude_memory.contracts.history import (
    GET,
    LIST_SESSIONS,
    RECAP,
    TIMELINE,
    GetResult,
    RecapResult,
    SessionList,
    Timeline,
)
from claude_memory.errors import UsageError
from claude_memory.recall import history
from claude_memory.recall.filters import FilterArguments, KindName, RoleName
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.recap_results import recaps
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store import sessions as stored
from claude_memory.store.connection import Db


@implements(LIST_SESSIONS)
async def sessions(
    memory: Memory,
    caller: Caller,
    *,
    limit: int = 20,
    offset: int = 0,
    role: RoleName | None = None,
    kind: KindName | None = None,
    agent: str | None = None,
    branch: str | None = None,
    file: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> SessionList:
    """The sessions with a message that passes the filters."""
    view = await memory.view(caller)
    wanted = FilterArguments(
        role=role, kind=kind, agent=agent, branch=branch, file=file, since=since, until=until
    )

    def read(db: Db) -> SessionList:
        presenter = Presenter(db, view, caller.is_agent)
        return history.list_sessions(presenter, wanted.resolved(db, view), limit, offset)

    return await memory.database.read(read)


@implements(RECAP)
async def recap(
    memory: Memory,
    caller: Caller,
    *,
    since: str | None = None,
    session: str | None = None,
    branch: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> RecapResult:
    """What was asked, done and left open. With no `since` or `session`, in the latest session."""
    view = await memory.view(caller)
    wanted = FilterArguments(since=since, session=session, branch=branch)

    def read(db: Db) -> RecapResult:
        presenter = Presenter(db, view, caller.is_agent)
        return recaps(presenter, wanted.resolved(db, view), limit, offset)

    return await memory.database.read(read)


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
    tail: int | None = None,
    talk: bool = False,
) -> Timeline:
    """What surrounds a message, a session, or a file's history. With none, the latest session."""
    if sum(map(bool, (id, session, file))) > 1:
        raise UsageError("give only one of id, session and file")
    if file and (tail or talk):
        raise UsageError("tail and talk are for a session, not a file")
    if tail and (limit or offset):
        raise UsageError("give tail, or limit and offset, not both")
    view = await memory.view(caller)
    window = history.Window("talk" if talk else "any", limit, offset, tail)

    def read(db: Db) -> Timeline:
        presenter = Presenter(db, view, caller.is_agent)
        if id:
            return history.around(presenter, id, window)
        if file:
            return history.of_file(presenter, file, limit or history.PAGE, offset or 0)
        if named := session or next((s.id for s in stored.sessions(db, view, 1)), None):
            return history.of_session(presenter, named, window)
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
