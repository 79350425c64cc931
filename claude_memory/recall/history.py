"""Builds the results for browsing history: session lists, timelines and whole messages."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from claude_memory.contracts.history import GetResult, Paging, SessionJson, SessionList, Timeline
from claude_memory.contracts.shapes import ShownMessage
from claude_memory.errors import UserError
from claude_memory.recall import tool_history
from claude_memory.recall.presenter import AGENT_CHARS, Presenter, noted, size_of
from claude_memory.recall.recap import Recap
from claude_memory.recall.serialize import facts_json, with_evidence
from claude_memory.records.messages import Message
from claude_memory.records.text import one_line, storable
from claude_memory.records.times import to_iso
from claude_memory.store import facts, messages, sessions
from claude_memory.store.candidates import Filters
from claude_memory.store.connection import Db
from claude_memory.store.sessions import Session

PAGE = 50
AROUND_A_MESSAGE = 11
AGENT_LEAD = 10
"""The most messages before the one asked for, so that the bound never cuts it off."""
LINE_CHARS = 300
SHOWN_FILES = 10
AGENT_RECEIPTS = 3
AGENT_IDS = 20

Page = TypeVar("Page", bound=Paging)


class Window(NamedTuple):
    """Which of a session's messages a timeline shows: a page of them, or the last `tail`."""

    kind: sessions.Kind = "any"
    limit: int | None = None
    offset: int | None = None
    tail: int | None = None


def list_sessions(presenter: Presenter, filters: Filters, limit: int, offset: int) -> SessionList:
    found = sessions.sessions(presenter.db, presenter.view, limit, offset, filters)
    shown = presenter.fitting(_session(presenter, session) for session in found)
    total = sessions.count_sessions(presenter.db, presenter.view, filters)
    result = SessionList(sessions=shown, offset=offset, total=total)
    return with_next_page(presenter, result, "sessions", len(shown))


def around(presenter: Presenter, id: str, window: Window) -> Timeline:
    """The stretch of a session that has this message, or a fact's latest receipt, in its middle."""
    message = messages.find(presenter.db, id.lower()) or _evidence(presenter.db, id)
    if message is None:
        return of_session(presenter, id, window)
    limit, offset = window.limit or AROUND_A_MESSAGE, window.offset
    if offset is None:
        lead = min(limit // 2, AGENT_LEAD) if presenter.is_agent else limit // 2
        offset = max(sessions.place_of(presenter.db, message, window.kind) - lead, 0)
    window = window._replace(limit=limit, offset=offset)
    return {"anchor": message.id, **of_session(presenter, message.session_id, window)}


def of_session(presenter: Presenter, id: str, window: Window) -> Timeline:
    session = sessions.session_named(presenter.db, require_session(presenter.db, id))
    total = sessions.count_messages(presenter.db, session, window.kind)
    offset = max(total - window.tail, 0) if window.tail else window.offset or 0
    limit = window.tail or window.limit or PAGE
    page = sessions.page(presenter.db, session, limit, offset, window.kind)
    lines = [presenter.lean(_line(presenter, m), "session_id", "branch") for m in page]
    if window.tail:  # What does not fit is dropped from the start.
        shown = presenter.fitting(reversed(lines))[::-1]
        offset = total - len(shown)
    else:
        shown = presenter.fitting(lines)
    result = Timeline(
        session=_session(presenter, session), messages=shown, offset=offset, total=total
    )
    return with_next_page(presenter, result, "messages", len(shown))


def of_file(presenter: Presenter, path: str, limit: int, offset: int) -> Timeline:
    """Each session's last edit of a file, with the turns around it, the newest session first."""
    ids = tool_history.edits_of(presenter.db, presenter.view, path)
    edits = sorted(
        messages.by_ids(presenter.db, ids[offset:][:limit]), key=lambda m: ids.index(m.id)
    )
    groups = presenter.fitting({"lines": list(_with_talk(presenter, edit))} for edit in edits)
    lines = [line for group in groups for line in group["lines"]]
    result = Timeline(file=path, messages=lines, offset=offset, total=len(ids))
    paged = with_next_page(presenter, result, "sessions", len(groups))
    return paged if ids else noted(paged, "No session changed this file.")


def get(presenter: Presenter, ids: Sequence[str], offset: int) -> GetResult:
    """Whole messages and facts. `offset` skips that many characters of the first message."""
    result: GetResult = {"messages": [], "facts": []}
    missing, notes = [], []
    for place, id in enumerate(map(storable, ids)):
        room = AGENT_CHARS - size_of(result)
        if presenter.is_agent and (place == AGENT_IDS or room < LINE_CHARS):
            notes.append(f"The last {len(ids) - place} ids did not fit: ask for them again.")
            break
        if message := messages.find(presenter.db, id.lower()):
            shaped = _whole(presenter, message, 0 if result["messages"] else offset, room)
            result["messages"].append(shaped)
            if rest := shaped.get("next_offset"):
                notes.append(f"{message.id} is cut: ask for it alone with offset={rest}.")
        elif fact := facts.find(presenter.db, id):
            receipts = AGENT_RECEIPTS if presenter.is_agent else None
            result["facts"] += facts_json(presenter.db, [fact], receipts)
        else:
            missing.append(one_line(id, 40))
    if missing:
        notes.append(f"No message or fact has the id {', '.join(missing)}.")
        if not result["messages"] and not result["facts"]:
            raise UserError(f"no message or fact has the id {', '.join(missing)}")
        result["missing"] = missing
    return noted(result, *notes)


class NoSessionError(UserError):
    """No session has the id that was asked for."""


def require_session(db: Db, id: str) -> str:
    if found := messages.find_session(db, id):
        return found
    raise NoSessionError(
        f"nothing has the id {one_line(id, 60)!r}: `claude-memory sessions` lists sessions"
    )


def _whole(presenter: Presenter, message: Message, offset: int, room: int) -> ShownMessage:
    text = message.text[offset:]
    if presenter.is_agent:
        text = text[:room]
        while (size := size_of(text)) > room:
            text = text[: len(text) * room // size]
    end = offset + len(text)
    shaped = presenter.message(message, text)
    return {**shaped, "next_offset": end} if end < len(message.text) else shaped


def _evidence(db: Db, id: str) -> Message | None:
    fact = facts.find(db, id)
    if fact is None:
        return None
    receipts = with_evidence(db, [fact])[0].receipts
    found = messages.by_ids(db, filter(None, (receipt.message_id for receipt in receipts)))
    if not found:
        raise UserError(f"no stored message stands behind the fact {fact.id}")
    return max(found, key=lambda message: message.at)


def _with_talk(presenter: Presenter, edit: Message) -> Iterator[ShownMessage]:
    request, answer = tool_history.talk_around(presenter.db, edit)
    reasons: Sequence[Message | None] = tool_history.commits_covering(presenter.db, edit) or [
        answer
    ]
    return (_line(presenter, message) for message in (request, edit, *reasons) if message)


def _line(presenter: Presenter, message: Message) -> ShownMessage:
    return presenter.message(message, one_line(message.text, LINE_CHARS))


def _session(presenter: Presenter, session: Session) -> SessionJson:
    db, recap = presenter.db, Recap(presenter.db, session)
    files = sessions.files_changed(db, session)
    shaped: SessionJson = {
        "id": session.id,
        "source": session.source,
        "project": presenter.roots.get(session.project_id),
        "title": recap.title(),
        "branch": sessions.last_branch(db, session),
        "started_at": to_iso(session.started_at),
        "ended_at": to_iso(session.ended_at),
        "messages": sessions.count_messages(db, session),
        "first_request": _preview(next(iter(sessions.opening_requests(db, session, 1)), None)),
        "last_answer": _preview(recap.answer),
        "summary": _preview(recap.summary),
        "files_changed": [
            one_line(presenter.relative(path, session.project_id), LINE_CHARS // 2)
            for path in files[:SHOWN_FILES]
        ],
    }
    if omitted := len(files[SHOWN_FILES:]):
        shaped["files_omitted"] = omitted
    return presenter.lean(shaped)


def _preview(message: Message | None) -> str | None:
    return one_line(message.text, LINE_CHARS) if message else None


def with_next_page(presenter: Presenter, page: Page, things: str, shown: int) -> Page:
    if (end := page["offset"] + shown) >= page["total"]:
        return page
    page["next_offset"] = end
    return noted(
        page, f"More {things} are left out: repeat with {presenter.option('offset', end)}."
    )
