"""Where the last sessions left off, a line for each."""

import re
from collections.abc import Iterator

from claude_memory.records.evidence import Message, View
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis, describe_age
from claude_memory.store import briefing, history
from claude_memory.store.connection import Db
from claude_memory.store.history import Session

CONSIDERED = 20
SHOWN = 3
SHORT_ID = 8
REQUEST_CHARS = 120
OUTCOME_CHARS = 200
WITHDRAWN_CHECKED = 200

_OUTCOME = re.compile(r"^(?:Done|Next steps):.*", re.M)


def last_sessions(
    db: Db, view: View, branch: str | None, starting: str | None, now: Millis
) -> list[str]:
    """Those on this branch first: a branch is checked out in one worktree at a time."""
    recent = [s for s in history.sessions(db, view, CONSIDERED) if s.id != starting]
    branches = {s.key: history.last_branch(db, s) for s in recent}
    elsewhere = {key: name for key, name in branches.items() if name and name != branch}
    lines = []
    for session in sorted(recent, key=lambda s: bool(branch) and s.key in elsewhere):
        if account := " ".join(_account(db, view, session)):
            place = f", on branch {elsewhere[session.key]}" if session.key in elsewhere else ""
            when = describe_age(session.ended_at, now)
            lines.append(f"{when}{place} (session {session.id[:SHORT_ID]}): {account}")
        if len(lines) == SHOWN:
            break
    return lines


def _account(db: Db, view: View, session: Session) -> Iterator[str]:
    request = history.first(db, session, "request")
    if request is None or not request.typed:
        return
    withdrawn = briefing.withdrawn(db, view, session.started_at, WITHDRAWN_CHECKED)
    # A turn that stated facts is spoken for by them, as they stand now.
    asked = "" if briefing.is_evidence(db, request.id) else request.own_words()
    parts = (
        ("{}.", (session.title or "").rstrip("."), REQUEST_CHARS),
        ("Asked: “{}”", "" if session.title else asked, REQUEST_CHARS),
        _outcome(history.last(db, session, "summary"), history.last(db, session, "answer")),
    )
    for form, text, limit in parts:
        line = one_line(text[: 4 * limit], limit)
        if line and not any(old.lower() in line.lower() for old in withdrawn):
            yield form.format(line)


def _outcome(summary: Message | None, answer: Message | None) -> tuple[str, str, int]:
    if summary:
        lines = _OUTCOME.findall(summary.text) or [summary.text]
        return "{}", " ".join(one_line(line, OUTCOME_CHARS) for line in lines), 2 * OUTCOME_CHARS
    return "Last answer: “{}”", answer.text if answer else "", OUTCOME_CHARS
