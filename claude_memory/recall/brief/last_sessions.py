"""The brief's "Last sessions" section: a one-line summary of each recent session."""

import re
from collections.abc import Iterator

from claude_memory.recall.search.english import SENTENCE_END
from claude_memory.records.ids import short_session_id
from claude_memory.records.messages import Message
from claude_memory.records.projects import View
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis, describe_age
from claude_memory.store import fact_queries, sessions
from claude_memory.store.connection import Db
from claude_memory.store.sessions import Session

MAX_CONSIDERED = 20
MAX_SHOWN = 3
REQUEST_CHARS = 120
OUTCOME_CHARS = 200
SHORT_REPLY_CHARS = 40
"""An answer this short, such as "Noted.", is shown only together with its request."""
OPENING_REQUESTS = 3
READ_CHARS = 2000
WITHDRAWN_CHECKED = 200

_OUTCOME = re.compile(r"^(?:Done|Next steps):.*", re.M)


def last_sessions(
    db: Db, view: View, branch: str | None, starting: str | None, now: Millis
) -> list[str]:
    """Summarise the latest sessions other than `starting`, those on this branch first.

    A branch is checked out in one worktree at a time, so its sessions are the relevant ones.
    """
    recent = [s for s in sessions.sessions(db, view, MAX_CONSIDERED) if s.id != starting]
    branches = {s.key: sessions.last_branch(db, s) for s in recent}
    elsewhere = {key: name for key, name in branches.items() if name and name != branch}
    lines = []
    for session in sorted(recent, key=lambda s: bool(branch) and s.key in elsewhere):
        if summary_line := " ".join(_summary_parts(db, view, session)):
            place = f", on branch {elsewhere[session.key]}" if session.key in elsewhere else ""
            when = describe_age(session.ended_at, now)
            lines.append(f"{when}{place} (session {short_session_id(session.id)}): {summary_line}")
        if len(lines) == MAX_SHOWN:
            break
    return lines


def _summary_parts(db: Db, view: View, session: Session) -> Iterator[str]:
    """The parts of a session's summary: title, first request, outcome and unanswered request.

    A session in which nobody typed has none. A part that names a withdrawn fact is left out.
    """
    requests = [m for m in sessions.opening_requests(db, session, OPENING_REQUESTS) if m.typed]
    if not requests:
        return
    opening = next(filter(None, (_task_in(db, request) for request in requests)), "")
    summary, answer = sessions.last(db, session, "summary"), sessions.last(db, session, "answer")
    last = sessions.last(db, session, "request")
    unanswered = _task_in(db, last) if last and (answer is None or last.at > answer.at) else ""
    parts = [
        ("{}.", (session.title or "").rstrip("."), REQUEST_CHARS),
        ("Asked: “{}”", opening, REQUEST_CHARS),
    ]
    if summary:
        lines = _OUTCOME.findall(summary.text) or [summary.text]
        parts += [("{}", line, OUTCOME_CHARS) for line in lines[:2]]
    elif answer and (opening or len(answer.text) > SHORT_REPLY_CHARS):
        parts.append(("Last answer: “{}”", answer.text, OUTCOME_CHARS))
    if unanswered != opening:
        parts.append(("Last asked: “{}”", unanswered, REQUEST_CHARS))
    withdrawn = fact_queries.withdrawn(db, view, session.started_at, WITHDRAWN_CHECKED)
    for form, text, limit in parts:
        line = one_line(text[:READ_CHARS], limit)
        if line and not any(_names(line, old) for old in withdrawn):
            yield form.format(line)


def _task_in(db: Db, request: Message) -> str:
    """A request's text without the sentences that stated facts, which may have changed since."""
    quotes = [one_line(quote).lower() for quote in fact_queries.quotes_from(db, request.id)]
    return " ".join(
        sentence
        for sentence in map(one_line, SENTENCE_END.split(request.own_words()[:READ_CHARS]))
        if sentence and not any(q in sentence.lower() or sentence.lower() in q for q in quotes)
    )


def _names(line: str, name: str) -> bool:
    if name.lower() not in line.lower():
        return False
    return bool(re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", line, re.I))
