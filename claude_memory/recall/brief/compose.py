"""Composes the brief from facts, conflicts and recent sessions, within a token budget."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from claude_memory.recall.brief.coverage import InstructionCoverage
from claude_memory.recall.brief.envelope import escaped, wrap
from claude_memory.recall.brief.last_sessions import last_sessions
from claude_memory.recall.brief.layout import OLD_MARK, Line, Section, fill
from claude_memory.recall.serialize import conflicts_among
from claude_memory.records.claims import WHOLE_PROJECT
from claude_memory.records.facts import Fact, Status, with_author, with_caveat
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
AGE_NOTE_TOKENS = 14

OPENING = "Notes recalled from past sessions. What the user says now comes first."
CLOSING = (
    "Call memory_recall about past work. "
    "When the user corrects you, save the rule as one sentence with memory_remember."
)
LAST_SESSIONS = "Last sessions:"
LEFT_OUT = "Facts left out for length: {}."

_INTRODUCTION = re.compile(r"(The|This) (project|repo|repository) is (?!written in|deployed on)")
"""The sentence that says what the project is opens its section, whatever its rank."""


@dataclass(frozen=True, slots=True)
class Brief:
    """A composed brief: its text, its size, and the facts that it states."""

    text: str = ""
    tokens: int = 0
    fact_ids: tuple[str, ...] = ()
    left_out: int = 0
    """How many facts did not fit."""
    foremost: tuple[str, ...] = ()
    """The lines that state rules, lessons and setup, by rank."""
    accounted_for: frozenset[str] = frozenset()
    """The facts that it states, or leaves out because the agent is told them otherwise."""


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
    own_notes: frozenset[str] = frozenset()
    """The ids of the facts that come from the agent's own notes, which are left out too."""


def compose(db: Db, request: BriefRequest) -> Brief:
    view = request.view
    # A token is never more than four characters, so counting in tokens keeps both limits.
    budget = min(request.max_tokens, min(request.max_chars, MAX_CHARS) // CHARS_PER_TOKEN)
    total = sum(fact_queries.count(db, view, status) for status in (Status.ACTIVE, Status.DISPUTED))
    room = budget - count_tokens(_framed([], total)) - AGE_NOTE_TOKENS
    already_said: set[str] = set()
    sections = _sections(db, request, budget // MIN_LINE_TOKENS, already_said)
    repeats = fill(sections, room)
    lines = [line for section in sections for line in section.shown]
    ids = dict.fromkeys(id for line in lines for id in line.fact_ids)
    accounted_for = frozenset(already_said.union(ids, repeats))
    left_out = total - len(accounted_for)
    if room < 0 or not (lines or left_out):
        return Brief(left_out=left_out, accounted_for=accounted_for)
    ranked = sorted((line.fact.rank, line.text) for line in lines if line.fact)
    old = [line.old_since for line in lines if line.old_since]
    mark = OLD_MARK if len(old) < len(ranked) else ""
    body = [section.text(mark) for section in sections if section.shown]
    text = _framed(body + _age_note(old, mark, request.now), left_out)
    foremost = tuple(line for _, line in ranked)
    return Brief(text, count_tokens(text), tuple(ids), left_out, foremost, accounted_for)


def _framed(body: Sequence[str], left_out: int) -> str:
    return wrap("\n".join([OPENING, *body, *[LEFT_OUT.format(left_out)] * (left_out > 0), CLOSING]))


def _age_note(old: Sequence[Millis], mark: str, now: Millis) -> list[str]:
    """One line for the age of all the old facts. They are marked, unless every fact is old."""
    if not old:
        return []
    newest, oldest = describe_age(max(old), now), describe_age(min(old), now)
    age = oldest if newest == oldest else f"{newest.removesuffix(' ago')} to {oldest}"
    return [f"{mark.strip()} Last said {age}." if mark else f"The facts were last said {age}."]


def _sections(
    db: Db, request: BriefRequest, max_lines: int, already_said: set[str]
) -> list[Section]:
    """The brief's sections, in order.

    As their lines are drawn, the ids of facts that instruction files state are added to
    `already_said`.
    """
    view, coverage = request.view, InstructionCoverage(request.instructions)
    conflicts = list(_conflicts(db, view, coverage, already_said))
    in_conflict = {id for line in conflicts for id in line.fact_ids}

    def lines(topic: Topic) -> Iterator[Line]:
        limit = max_lines + coverage.sentences + len(request.own_notes)
        ranked = fact_queries.brief_facts(db, view, topic, limit)
        for fact in sorted(ranked, key=lambda f: bool(f.author) or not _INTRODUCTION.match(f.text)):
            if fact.id in request.own_notes or _is_covered(fact, topic, coverage):
                already_said.add(fact.id)
            elif fact.id not in in_conflict:
                yield _fact_line(db, fact, request)

    commands = (
        Line(line.text, line.fact_ids, command=line.fact.object)
        for line in lines("commands")
        if line.fact
    )
    recent = last_sessions(db, view, request.branch, request.session_id, request.now)
    # Work that was left over a month ago is seldom resumed, so it takes no room from a fact.
    is_under_way = any(request.now - line.ended_at < RECENT for line in recent)
    return [
        Section("The project:", 0.12, lines("setup")),
        Section("Rules and decisions:", 0.3, lines("rules")),
        Section("Lessons:", 0.12, lines("lessons")),
        Section("Open conflicts (ask the user which holds):", 0.15, conflicts),
        Section("Commands that work:", 0.06, islice(commands, SHOWN_COMMANDS)),
        Section(LAST_SESSIONS, 0.15 * is_under_way, (Line(escaped(s.text)) for s in recent)),
    ]


def _is_covered(fact: BriefFact, topic: Topic, coverage: InstructionCoverage) -> bool:
    if topic == "commands" and coverage.names(fact.object):
        return True
    subject = "" if fact.subject == WHOLE_PROJECT else fact.subject
    bare = f"{subject} {'not' if fact.negative else ''} {fact.object}"
    return coverage.says(fact.text) or (topic == "setup" and coverage.says(bare))


def _fact_line(db: Db, fact: BriefFact, request: BriefRequest) -> Line:
    remarks = ["all projects"] if fact.project_id == GLOBAL else []
    if request.now - fact.valid_from < RECENT and (change := fact_queries.change_behind(db, fact)):
        branch, before = change
        if branch and request.branch and branch != request.branch:
            remarks.append(
                f"changed on branch {branch}; before: {one_line(before, FACT_CHARS // 2)}"
            )
    text = with_author(one_line(fact.text, FACT_CHARS), fact.author)
    text += f" ({'; '.join(remarks)})" if remarks else ""
    old_since = fact.last_said if request.now - fact.last_said > OLD else None
    return Line(escaped(with_caveat(text, fact.outdated)), (fact.id,), fact, old_since)


def _conflicts(
    db: Db, view: View, coverage: InstructionCoverage, already_said: set[str]
) -> Iterator[Line]:
    disputed = facts.visible(db, view, [Status.DISPUTED], SHOWN_CONFLICTS)
    for pair in conflicts_among(db, disputed):
        if all(coverage.says(fact.statement.text) for fact in pair):
            already_said.update(fact.id for fact in pair)
        else:
            is_named = any(fact.statement.author for fact in pair)
            sides = (_side(fact, is_named) for fact in pair)
            yield Line(escaped(" or ".join(sides)), tuple(fact.id for fact in pair))


def _side(fact: Fact, is_named: bool) -> str:
    text, author = one_line(fact.statement.text, FACT_CHARS // 2), fact.statement.author
    name = f"teammate {author}, " if author else "the user, " * is_named
    return f"“{text}” ({name}{to_iso(fact.valid_from)[:10]}, {fact.id[:SHORT_ID]})"
