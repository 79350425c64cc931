"""Composes the brief from facts, conflicts and recent sessions, within a token budget."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from claude_memory.recall.brief.coverage import InstructionCoverage
from claude_memory.recall.brief.envelope import escaped, wrap
from claude_memory.recall.brief.last_sessions import last_sessions
from claude_memory.recall.serialize import conflicts_among
from claude_memory.records.claims import WHOLE_PROJECT
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.text import CHARS_PER_TOKEN, count_tokens, one_line
from claude_memory.records.times import DAY, Millis, describe_age, to_iso
from claude_memory.store import fact_queries, facts
from claude_memory.store.connection import Db
from claude_memory.store.fact_queries import BriefFact, Topic

MAX_CHARS = 9500
FACT_CHARS = 400
RECENT = 30 * DAY
OLD = 60 * DAY
SHOWN_CONFLICTS = 5
SHOWN_COMMANDS = 8
MIN_LINE_TOKENS = 6

OPENING = "Notes recalled from past sessions. What the user says now comes first."
CLOSING = "Call memory_recall about past work, and memory_remember for what should last."
LAST_SESSIONS = "Last sessions:"
LEFT_OUT = "Facts left out for length: {}."


@dataclass(frozen=True, slots=True)
class Brief:
    """A composed brief: its text, its size, and the facts that it states."""

    text: str = ""
    tokens: int = 0
    fact_ids: tuple[str, ...] = ()
    left_out: int = 0
    """How many facts did not fit."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefRequest:
    """What a brief is composed for: the project, the session, the time and the size limits."""

    view: View
    now: Millis
    max_tokens: int
    max_chars: int = MAX_CHARS
    branch: str | None = None
    session_id: str | None = None
    instructions: Sequence[str] = ()
    """The texts of the agent's instruction files. Facts that they state are left out."""


class _Line(NamedTuple):
    text: str
    fact_ids: tuple[str, ...] = ()


class _Section:
    """A heading and its candidate lines, which are drawn lazily as the budget allows."""

    def __init__(self, heading: str, share: float, lines: Iterable[_Line]) -> None:
        self.heading = heading
        self.share = share
        """The fraction of the budget reserved for it, so that rules do not crowd out the rest."""
        self.shown: list[_Line] = []
        self._waiting = iter(lines)
        self._next = next(self._waiting, None)

    def take(self, remaining: int) -> int:
        """Show more lines, in order, and return the tokens that they take."""
        used = 0
        while self._next:
            heading = "" if self.shown else f"{self.heading}\n"
            cost = count_tokens(f"{heading}- {self._next.text}\n")
            if used + cost > remaining:
                break
            used += cost
            self.shown.append(self._next)
            self._next = next(self._waiting, None)
        return used

    def text(self) -> str:
        return "\n".join([self.heading, *(f"- {line.text}" for line in self.shown)])


def compose(db: Db, request: BriefRequest) -> Brief:
    view = request.view
    # A token is never more than four characters, so counting in tokens keeps both limits.
    budget = min(request.max_tokens, min(request.max_chars, MAX_CHARS) // CHARS_PER_TOKEN)
    total = sum(fact_queries.count(db, view, status) for status in (Status.ACTIVE, Status.DISPUTED))
    remaining = whole = budget - count_tokens(_framed([], total))
    already_said: set[str] = set()
    sections = _sections(db, request, budget // MIN_LINE_TOKENS, already_said)
    for section in sections:
        remaining -= section.take(int(whole * section.share))
    for section in sections:
        remaining -= section.take(remaining)
    ids = dict.fromkeys(id for s in sections for line in s.shown for id in line.fact_ids)
    left_out = total - len(already_said.union(ids))
    body = [section.text() for section in sections if section.shown]
    if whole < 0 or not (body or left_out):
        return Brief(left_out=left_out)
    text = _framed(body, left_out)
    return Brief(text, count_tokens(text), tuple(ids), left_out)


def _framed(body: Sequence[str], left_out: int) -> str:
    return wrap("\n".join([OPENING, *body, *[LEFT_OUT.format(left_out)] * (left_out > 0), CLOSING]))


def _sections(
    db: Db, request: BriefRequest, max_lines: int, already_said: set[str]
) -> list[_Section]:
    """The brief's sections, in order.

    As their lines are drawn, the ids of facts that instruction files state are added to
    `already_said`.
    """
    view, coverage = request.view, InstructionCoverage(request.instructions)
    conflicts = list(_conflicts(db, view, coverage, already_said))
    in_conflict = {id for line in conflicts for id in line.fact_ids}

    def lines(topic: Topic) -> Iterator[_Line]:
        for fact in fact_queries.brief_facts(db, view, topic, max_lines + coverage.sentences):
            if _is_covered(fact, topic, coverage):
                already_said.add(fact.id)
            elif fact.id not in in_conflict:
                yield _fact_line(db, fact, request)

    recent = last_sessions(db, view, request.branch, request.session_id, request.now)
    return [
        _Section("Rules and decisions:", 0.45, lines("rules")),
        _Section("Stack and context:", 0.15, lines("setup")),
        _Section("Open conflicts (ask the user which holds):", 0.15, conflicts),
        _Section("Commands that work:", 0.1, islice(lines("commands"), SHOWN_COMMANDS)),
        _Section(LAST_SESSIONS, 0.15, (_Line(escaped(line)) for line in recent)),
    ]


def _is_covered(fact: BriefFact, topic: Topic, coverage: InstructionCoverage) -> bool:
    if topic == "commands" and coverage.names(fact.object):
        return True
    subject = "" if fact.subject == WHOLE_PROJECT else fact.subject
    bare = f"{subject} {'not' if fact.negative else ''} {fact.object}"
    return coverage.says(fact.text) or (topic == "setup" and coverage.says(bare))


def _fact_line(db: Db, fact: BriefFact, request: BriefRequest) -> _Line:
    remarks = ["all projects"] if fact.project_id == GLOBAL else []
    if request.now - fact.last_said > OLD:
        remarks.append(f"said {describe_age(fact.last_said, request.now)}")
    if request.now - fact.valid_from < RECENT and (change := fact_queries.change_behind(db, fact)):
        branch, before = change
        if branch and request.branch and branch != request.branch:
            remarks.append(
                f"changed on branch {branch}; before: {one_line(before, FACT_CHARS // 2)}"
            )
    text = one_line(fact.text, FACT_CHARS) + (f" ({'; '.join(remarks)})" if remarks else "")
    return _Line(escaped(text), (fact.id,))


def _conflicts(
    db: Db, view: View, coverage: InstructionCoverage, already_said: set[str]
) -> Iterator[_Line]:
    disputed = facts.visible(db, view, [Status.DISPUTED], SHOWN_CONFLICTS)
    for pair in conflicts_among(db, disputed):
        if all(coverage.says(fact.statement.text) for fact in pair):
            already_said.update(fact.id for fact in pair)
        else:
            yield _Line(escaped(" or ".join(map(_side, pair))), tuple(fact.id for fact in pair))


def _side(fact: Fact) -> str:
    text = one_line(fact.statement.text, FACT_CHARS // 2)
    return f"“{text}” ({to_iso(fact.valid_from)[:10]}, {fact.id[:SHORT_ID]})"
