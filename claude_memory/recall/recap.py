"""Recaps: what a session was asked, what it did, and what it left open."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from claude_memory.recall import turns
from claude_memory.recall.search.english import SENTENCE_END
from claude_memory.records.messages import Message, Role
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis
from claude_memory.records.work import UNTITLED, WorkKind, open_items, work_body, work_title
from claude_memory.store import sessions, work
from claude_memory.store.connection import Db
from claude_memory.store.sessions import Session

TITLE_CHARS = 70
MAX_REQUESTS = 200
"""How many of a session's latest requests are read."""
OPENING_REQUESTS = 5

_NEXT_STEPS = re.compile(r"^Next steps: *(.+)", re.M)


class Result(NamedTuple):
    """A commit, pull request or plan: its hash or address if known, and its first line."""

    ref: str
    title: str


@dataclass(frozen=True)
class Recap:
    """One session's work from `since` on. Each part is read when it is first used."""

    db: Db
    session: Session
    since: Millis = 0

    @cached_property
    def opening(self) -> Message | None:
        """The first task, else the first request."""
        first = sessions.opening_requests(self.db, self.session, OPENING_REQUESTS)
        return next(filter(turns.is_task, first), first[0] if first else None)

    @cached_property
    def tasks(self) -> list[Message]:
        """The requests that name a subject, in order, each wording once."""
        latest = sessions.latest(self.db, self.session, "request", MAX_REQUESTS)
        found = [m for m in (*latest, self.opening) if m and m.at >= self.since]
        distinct = {m.text: m for m in reversed(found) if turns.is_task(m)}
        return list(distinct.values()) or found[-1:]

    @cached_property
    def commits(self) -> list[Result]:
        return self._results(WorkKind.COMMIT)

    @cached_property
    def pull_requests(self) -> list[Result]:
        return self._results(WorkKind.PULL_REQUEST)

    @cached_property
    def answer(self) -> Message | None:
        return turns.last_answer(self.db, self.session)

    @cached_property
    def answered(self) -> Message | None:
        """The task that `answer` belongs to."""
        return self.answer and turns.task_behind(self.db, self.answer)

    @cached_property
    def unanswered(self) -> Message | None:
        """The last task, if the session ended before it got more than narration."""
        for message in sessions.latest(self.db, self.session, "talk", turns.MAX_TURNS):
            if message.role is not Role.USER and not turns.is_narration(message):
                return None
            if message.role is Role.USER and turns.is_task(message):
                return message
        return None

    @cached_property
    def to_do(self) -> list[str]:
        """The unfinished items of the latest to-do list."""
        lists = (m for m in self._work if m.work and m.work.kind is WorkKind.TODO)
        return [item for todo in lists for item in open_items(todo.text)]

    @cached_property
    def summary(self) -> Message | None:
        """The summary that a model wrote, if one is set."""
        return sessions.last(self.db, self.session, "summary")

    def open_work(self) -> Iterator[str]:
        yield from self.to_do
        if self.summary:
            yield from _NEXT_STEPS.findall(self.summary.text)
        if self.unanswered:
            yield f"Not answered: {self.unanswered.text}"
        elif question := self._closing_question():
            yield f"The agent asked: {question}"

    def work_title(self) -> str | None:
        """The agent's title for the session, else that of its plan, pull request or commit."""
        if self.session.title:
            return self.session.title
        made: Sequence[Result] = [*self._results(WorkKind.PLAN), *self.pull_requests, *self.commits]
        titles = (result.title.removeprefix("Plan: ") for result in made)
        return next((one_line(title, TITLE_CHARS) for title in titles if title), None)

    def title(self) -> str | None:
        """`work_title`, else the start of the first task."""
        opening = self.opening.text[: turns.READ_CHARS] if self.opening else ""
        return self.work_title() or one_line(opening, TITLE_CHARS) or None

    @cached_property
    def _work(self) -> list[Message]:
        kinds = (WorkKind.COMMIT, WorkKind.PULL_REQUEST, WorkKind.PLAN, WorkKind.TODO)
        return [m for m in work.of_session(self.db, self.session.id, *kinds) if not m.rewound]

    def _results(self, kind: WorkKind) -> list[Result]:
        """Records of the same hash or address count once, with the latest title."""
        found: dict[str, Result] = {}
        for m in self._work:
            if m.work and m.work.kind is kind and m.at >= self.since:
                key, title = m.work.ref or m.id, work_title(m.work, m.text)
                if kind is WorkKind.PULL_REQUEST and work_body(m.work, m.text).startswith("#"):
                    title = ""  # An edit of the body alone, which starts with a heading.
                if title == UNTITLED:
                    title = ""
                if title or key not in found:
                    found[key] = Result(m.work.ref, title)
        return list(found.values())

    def _closing_question(self) -> str | None:
        last = sessions.last(self.db, self.session, "talk")
        if last is None or last.role is Role.USER or not last.text.rstrip().endswith("?"):
            return None
        return SENTENCE_END.split(last.text[-turns.READ_CHARS :].rstrip())[-1]
