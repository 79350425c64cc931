"""Sessions, timelines and whole messages."""

from collections.abc import Iterator, Sequence

from claude_memory.errors import UserError
from claude_memory.recall import tool_history
from claude_memory.recall.presenter import AGENT_CHARS, Presenter, noted, size_of
from claude_memory.recall.serialize import facts_json
from claude_memory.records.messages import Message
from claude_memory.records.text import Json, one_line, storable
from claude_memory.records.times import to_iso
from claude_memory.store import facts, messages, sessions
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


def list_sessions(reader: Presenter, limit: int, offset: int) -> Json:
    found = sessions.sessions(reader.db, reader.view, limit, offset)
    shown = reader.fitting(_session(reader, session) for session in found)
    total = sessions.count_sessions(reader.db, reader.view)
    return _paged(reader, {"sessions": shown}, "sessions", offset, offset + len(shown), total)


def around(reader: Presenter, id: str, limit: int | None, offset: int | None) -> Json:
    """The stretch of a session that has this message, or a fact's latest receipt, in its middle."""
    message = messages.find(reader.db, id.lower()) or _evidence(reader.db, id)
    if message is None:
        return of_session(reader, id, limit or PAGE, offset or 0)
    limit = limit or AROUND_A_MESSAGE
    if offset is None:
        lead = min(limit // 2, AGENT_LEAD) if reader.is_agent else limit // 2
        offset = max(sessions.place_of(reader.db, message) - lead, 0)
    return {"anchor": message.id} | of_session(reader, message.session_id, limit, offset)


def of_session(reader: Presenter, id: str, limit: int, offset: int) -> Json:
    session = sessions.session_named(reader.db, require_session(reader.db, id))
    page = sessions.page(reader.db, session, limit, offset)
    shown = reader.fitting(reader.lean(_line(reader, m), "session_id", "branch") for m in page)
    result = {"session": _session(reader, session), "messages": shown}
    total = sessions.count_messages(reader.db, session)
    return _paged(reader, result, "messages", offset, offset + len(shown), total)


def of_file(reader: Presenter, path: str, limit: int, offset: int) -> Json:
    """Each session's last edit of it with the talk around it, the newest session first."""
    ids = tool_history.edits_of(reader.db, reader.view, path)
    edits = sorted(messages.by_ids(reader.db, ids[offset:][:limit]), key=lambda m: ids.index(m.id))
    groups = reader.fitting({"lines": list(_with_talk(reader, edit))} for edit in edits)
    result = {"file": path, "messages": [line for group in groups for line in group["lines"]]}
    paged = _paged(reader, result, "sessions", offset, offset + len(groups), len(ids))
    return paged if ids else noted(paged, "No session changed this file.")


def get(reader: Presenter, ids: Sequence[str], offset: int) -> Json:
    """Whole messages and facts. `offset` skips that many characters of the first message."""
    result: Json = {"messages": [], "facts": []}
    missing, notes = [], []
    for place, id in enumerate(map(storable, ids)):
        room = AGENT_CHARS - size_of(result)
        if reader.is_agent and (place == AGENT_IDS or room < LINE_CHARS):
            notes.append(f"The last {len(ids) - place} ids did not fit: ask for them again.")
            break
        if message := messages.find(reader.db, id.lower()):
            shaped = _whole(reader, message, 0 if result["messages"] else offset, room)
            result["messages"].append(shaped)
            if rest := shaped.get("next_offset"):
                notes.append(f"{message.id} is cut: ask for it alone with offset={rest}.")
        elif fact := facts.find(reader.db, id):
            receipts = AGENT_RECEIPTS if reader.is_agent else None
            result["facts"] += facts_json(reader.db, [fact], receipts)
        else:
            missing.append(one_line(id, 40))
    if missing:
        notes.append(f"No message or fact has the id {', '.join(missing)}.")
        if not result["messages"] and not result["facts"]:
            raise UserError(f"no message or fact has the id {', '.join(missing)}")
    return noted(result | ({"missing": missing} if missing else {}), *notes)


def require_session(db: Db, id: str) -> str:
    if found := messages.find_session(db, id):
        return found
    raise UserError(
        f"nothing has the id {one_line(id, 60)!r}: `claude-memory sessions` lists sessions"
    )


def _whole(reader: Presenter, message: Message, offset: int, room: int) -> Json:
    text = message.text[offset:]
    if reader.is_agent:
        text = text[:room]
        while (size := size_of(text)) > room:
            text = text[: len(text) * room // size]
    end = offset + len(text)
    return reader.message(message, text) | ({"next_offset": end} if end < len(message.text) else {})


def _evidence(db: Db, id: str) -> Message | None:
    fact = facts.find(db, id)
    if fact is None:
        return None
    receipts = facts_json(db, [fact])[0]["receipts"]
    found = messages.by_ids(db, filter(None, (receipt["message_id"] for receipt in receipts)))
    if not found:
        raise UserError(f"no stored message stands behind the fact {fact.id}")
    return max(found, key=lambda message: message.at)


def _with_talk(reader: Presenter, edit: Message) -> Iterator[Json]:
    request, answer = tool_history.talk_around(reader.db, edit)
    return (_line(reader, message) for message in (request, edit, answer) if message)


def _line(reader: Presenter, message: Message) -> Json:
    return reader.message(message, one_line(message.text, LINE_CHARS))


def _session(reader: Presenter, session: Session) -> Json:
    db = reader.db
    talk = {
        "first_request": next(iter(sessions.opening_requests(db, session, 1)), None),
        "last_answer": sessions.last(db, session, "answer"),
        "summary": sessions.last(db, session, "summary"),
    }
    files = sessions.files_changed(db, session)
    shaped = {
        "id": session.id,
        "source": session.source,
        "project": reader.roots.get(session.project_id),
        "title": session.title,
        "branch": sessions.last_branch(db, session),
        "started_at": to_iso(session.started_at),
        "ended_at": to_iso(session.ended_at),
        "messages": sessions.count_messages(db, session),
        **{name: m and one_line(m.text, LINE_CHARS) for name, m in talk.items()},
        "files_changed": [
            one_line(reader.relative(path, session.project_id), LINE_CHARS // 2)
            for path in files[:SHOWN_FILES]
        ],
    }
    omitted = len(files[SHOWN_FILES:])
    return reader.lean(shaped | ({"files_omitted": omitted} if omitted else {}))


def _paged(reader: Presenter, result: Json, things: str, start: int, end: int, total: int) -> Json:
    result |= {"offset": start, "total": total}
    if end >= total:
        return result
    more = f"More {things} are left out: repeat with {reader.option('offset', end)}."
    return noted(result | {"next_offset": end}, more)
