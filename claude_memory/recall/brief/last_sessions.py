"""The brief's "Last sessions" section: where each recent session left its work, in a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from claude_memory.recall import turns
from claude_memory.recall.recap import TITLE_CHARS, Recap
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
REQUEST_CHARS = 100
OUTCOME_CHARS = 150
READ_CHARS = 2000
WITHDRAWN_CHECKED = 200

_OUTCOME = re.compile(r"^(?:Done|Next steps):.*", re.M)


class SessionLine(NamedTuple):
    """Where a session left its work, and when."""

    text: str
    ended_at: Millis


class _Part(NamedTuple):
    """A piece of a session's line: `text`, cut to `limit`, in the place of `{}` in `form`."""

    form: str
    text: str
    limit: int


def last_sessions(
    db: Db, view: View, branch: str | None, starting: str | None, now: Millis
) -> list[SessionLine]:
    """Summarise the latest sessions other than `starting`, those on this branch first.

    A branch is checked out in one worktree at a time, so its sessions are the relevant ones.
    """
    recent = [s for s in sessions.attended(db, view, MAX_CONSIDERED) if s.id != starting]
    branches = {s.key: sessions.last_branch(db, s) for s in recent}
    elsewhere = {key: name for key, name in branches.items() if name and name != branch}
    lines = []
    for session in sorted(recent, key=lambda s: bool(branch) and s.key in elsewhere):
        if summary_line := " ".join(_summary_parts(db, view, session)):
            place = f", on branch {elsewhere[session.key]}" if session.key in elsewhere else ""
            when = describe_age(session.ended_at, now)
            text = f"{when}{place} (session {short_session_id(session.id)}): {summary_line}"
            lines.append(SessionLine(text, session.ended_at))
        if len(lines) == MAX_SHOWN:
            break
    return lines


def _summary_parts(db: Db, view: View, session: Session) -> Iterator[str]:
    """The parts of a session's line. One in which nobody typed has none.

    A part that names a withdrawn fact is left out.
    """
    recap = Recap(db, session)
    if not (recap.opening and recap.opening.typed):
        return
    withdrawn = fact_queries.withdrawn(db, view, session.started_at, WITHDRAWN_CHECKED)
    said = set()
    for form, text, limit in (*_title(db, recap), *_work(recap), *_ending(db, recap)):
        line = one_line(text[:READ_CHARS], limit)
        if line and line not in said and not any(_names(line, old) for old in withdrawn):
            said.add(line)
            yield form.format(line)


def _title(db: Db, recap: Recap) -> Iterator[_Part]:
    title = recap.work_title()
    if title and title not in [commit.title for commit in recap.commits[-1:]]:
        yield _Part("{}" if title.endswith("…") else "{}.", title.rstrip("."), TITLE_CHARS)
    elif not title and recap.opening and recap.opening not in (recap.answered, recap.unanswered):
        yield _Part("Began with “{}”", _task_in(db, recap.opening), TITLE_CHARS)


def _work(recap: Recap) -> Iterator[_Part]:
    if recap.commits:
        others = f" and {len(recap.commits) - 1} before" if recap.commits[1:] else ""
        yield _Part(f"Committed “{{}}”{others}.", recap.commits[-1].title, TITLE_CHARS)
    if recap.pull_requests:
        yield _Part("Pull request: {}", recap.pull_requests[-1].ref, REQUEST_CHARS)
    yield _Part("Open: {}.", "; ".join(recap.to_do), OUTCOME_CHARS)


def _ending(db: Db, recap: Recap) -> Iterator[_Part]:
    """The last answer comes with its own request. A task that got none comes in their place."""
    if recap.unanswered:
        yield _Part("Asked, and not answered: “{}”", _task_in(db, recap.unanswered), REQUEST_CHARS)
    asked = _task_in(db, recap.answered) if recap.answered and not recap.unanswered else ""
    yield _Part("Asked: “{}”", asked, REQUEST_CHARS)
    if recap.summary:
        lines = _OUTCOME.findall(recap.summary.text) or [recap.summary.text]
        yield from (_Part("{}", line, OUTCOME_CHARS) for line in lines[:2])
    elif recap.answer and not recap.unanswered:
        is_direct = sessions.before(db, recap.answer, "request", 1) == [recap.answered]
        if turns.has_substance(recap.answer) or (asked and is_direct):
            yield _Part("Last answer: “{}”", recap.answer.text, OUTCOME_CHARS)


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
