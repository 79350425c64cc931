"""The result of `recap`: which sessions it covers, and how much it says of each."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from claude_memory.contracts.history import RecapJson, RecapResult
from claude_memory.recall import turns
from claude_memory.recall.history import with_next_page
from claude_memory.recall.presenter import Presenter, noted
from claude_memory.recall.recap import Recap
from claude_memory.records.ids import short_session_id
from claude_memory.records.messages import Message
from claude_memory.records.text import one_line
from claude_memory.records.times import MINUTE, now, to_iso
from claude_memory.store import sessions
from claude_memory.store.candidates import Filters

T = TypeVar("T")

PAGE = 100
AGENT_ROOM = 36_000
"""The most that an agent's recaps take, in bytes of JSON. An MCP result is cut at 40,000."""
MAX_IN_FULL = 8
"""With more sessions than this each is told briefly, so that a busy week fits one result."""
MAX_CONSIDERED = 20
STILL_ACTIVE = 10 * MINUTE


class _Detail(NamedTuple):
    """The most entries of each list, and the most characters of a line and of the answer."""

    requests: int
    results: int
    files: int
    open: int
    line_chars: int
    answer_chars: int


_FULL = _Detail(requests=4, results=6, files=6, open=6, line_chars=150, answer_chars=500)
_BRIEF = _Detail(requests=1, results=3, files=0, open=2, line_chars=80, answer_chars=100)


def recaps(presenter: Presenter, filters: Filters, limit: int | None, offset: int) -> RecapResult:
    """Every session since a time, or one that is named, or else the latest."""
    db, view = presenter.db, presenter.view
    if filters.sessions:
        named = Recap(db, sessions.session_named(db, filters.sessions[0]), filters.since or 0)
        return {"sessions": [_recap(presenter, named, _FULL)], "offset": 0, "total": 1}
    total = sessions.count_sessions(db, view, filters)
    if not total:
        nothing = "No session matches." if filters else "This project has no sessions."
        return {"sessions": [], "offset": 0, "total": 0, "note": nothing}
    if filters.since is None and not limit and not offset:
        return _latest(presenter, filters)
    found = sessions.sessions(db, view, limit or PAGE, offset, filters)
    detail = _FULL if min(total, limit or PAGE) <= MAX_IN_FULL else _BRIEF
    each = (_recap(presenter, Recap(db, session, filters.since or 0), detail) for session in found)
    shown = presenter.fitting(each, AGENT_ROOM)
    page = RecapResult(sessions=shown, offset=offset, total=total)
    result = with_next_page(presenter, page, "sessions", len(shown))
    more = f"Each is told briefly: {presenter.option('session', 'ID')} gives more."
    return noted(result, result.get("note"), more if detail is _BRIEF else None)


def _latest(presenter: Presenter, filters: Filters) -> RecapResult:
    """The latest session that has a task or a commit.

    An agent's own conversation is usually the latest, and a call does not say which that is. So
    an agent also gets the session before one that is still active.
    """
    found = sessions.sessions(presenter.db, presenter.view, MAX_CONSIDERED, 0, filters)
    recent = [Recap(presenter.db, session) for session in found]
    worked = [r for r in recent if (r.opening and turns.is_task(r.opening)) or r.commits] or recent
    may_be_own = presenter.is_agent and worked[0].session.ended_at > now() - STILL_ACTIVE
    shown = [_recap(presenter, recap, _FULL) for recap in worked[: 2 if may_be_own else 1]]
    note = "The first is still active, and may be this conversation." if may_be_own else None
    return noted(RecapResult(sessions=shown, offset=0, total=len(shown)), note)


def _recap(presenter: Presenter, recap: Recap, detail: _Detail) -> RecapJson:
    session = recap.session

    def line(text: str, limit: int = detail.line_chars) -> str:
        return one_line(text[: turns.READ_CHARS], limit)

    def quoted(message: Message | None, limit: int = detail.line_chars) -> str | None:
        return line(message.text, limit) if message else None

    files = sessions.files_changed(presenter.db, session, recap.since)
    open_work = list(recap.open_work())
    omitted = {
        "requests": len(recap.tasks) - detail.requests,
        "commits": len(recap.commits) - detail.results,
        "pull_requests": len(recap.pull_requests) - detail.results,
        "files_changed": len(files) - detail.files,
        "open": len(open_work) - detail.open,
    }
    shaped: RecapJson = {
        "id": session.id,
        "source": session.source,
        "project": presenter.roots.get(session.project_id),
        "title": recap.title(),
        "branch": sessions.last_branch(presenter.db, session),
        "started_at": to_iso(session.started_at),
        "ended_at": to_iso(session.ended_at),
        "requests": [line(m.text) for m in _first_and_last(recap.tasks, detail.requests)],
        "commits": [
            {"hash": commit.ref or None, "subject": line(commit.title)}
            for commit in _first_and_last(recap.commits, detail.results)
        ],
        "pull_requests": [
            {"url": pull.ref or None, "title": line(pull.title)}
            for pull in _first_and_last(recap.pull_requests, detail.results)
        ],
        "files_changed": [
            line(presenter.relative(path, session.project_id)) for path in files[: detail.files]
        ],
        "open": list(map(line, open_work[: detail.open])),
        "last_request": quoted(recap.answered),
        "last_answer": quoted(recap.answer, detail.answer_chars),
        "last_answer_id": recap.answer.id if recap.answer else None,
    }
    if left_out := {name: count for name, count in omitted.items() if count > 0}:
        shaped["omitted"] = left_out
    if detail is _FULL or not presenter.is_agent:
        return presenter.lean(shaped)
    shaped["id"] = short_session_id(session.id)
    costly = ["source", "started_at", "requests", "last_request", "last_answer_id"]
    if recap.commits or recap.pull_requests:
        costly.append("last_answer")
    if not left_out.keys() - {"requests", "files_changed"}:
        costly.append("omitted")
    return presenter.lean(shaped, *costly)


def _first_and_last(items: Sequence[T], most: int) -> list[T]:
    """The first item and the latest ones: how the work began, and where it got to."""
    if len(items) <= most:
        return list(items)
    return [items[0], *items[len(items) - most + 1 :]]
