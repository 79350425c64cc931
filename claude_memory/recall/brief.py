"""The brief: what an agent is told at the start of a conversation, within a budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_memory.recall.known import Known
from claude_memory.recall.left_off import SHORT_ID, last_sessions
from claude_memory.recall.shapes import conflicts_among
from claude_memory.recall.wrapper import escaped, wrap
from claude_memory.records.evidence import GLOBAL, View
from claude_memory.records.facts import Status
from claude_memory.records.text import count_tokens, one_line
from claude_memory.records.times import DAY, Millis, describe_age
from claude_memory.store import briefing, facts
from claude_memory.store.briefing import Note, Topic
from claude_memory.store.connection import Db

MOST_CHARS = 9500
FACT_CHARS = 400
RECENT = 30 * DAY
OLD = 60 * DAY
SHOWN_CONFLICTS = 5
SHOWN_COMMANDS = 8
LEAST_LINE_TOKENS = 6

OPENING = (
    "Notes recalled from earlier conversations. "
    "They may be out of date: what the user says now comes first."
)
CLOSING = (
    "Call memory_recall before redoing or asking about past work, "
    "and memory_remember when the user states something lasting."
)
LEFT_OUT = "{:,} more facts left out: memory_recall finds them."


@dataclass(frozen=True, slots=True)
class Brief:
    text: str = ""
    tokens: int = 0
    fact_ids: tuple[str, ...] = ()
    left_out: int = 0
    """The facts that there was no room for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Occasion:
    view: View
    now: Millis
    max_tokens: int
    max_chars: int = MOST_CHARS
    branch: str | None = None
    session_id: str | None = None
    instructions: Sequence[str] = ()


class _Line(NamedTuple):
    text: str
    fact_ids: tuple[str, ...] = ()


@dataclass(slots=True)
class _Section:
    heading: str
    share: float
    """Of the room, kept for it, so that many rules do not crowd out all else."""
    waiting: list[_Line]
    shown: list[_Line] = field(default_factory=list)


def compose(db: Db, occasion: Occasion) -> Brief:
    view, known = occasion.view, Known(occasion.instructions)
    limit = min(occasion.max_tokens, MOST_CHARS // 4) // LEAST_LINE_TOKENS
    said: set[str] = set()

    def lines(topic: Topic, most: int) -> list[_Line]:
        notes = briefing.notes(db, view, topic, most + known.sentences)
        said.update(note.id for note in notes if _is_known(note, topic, known))
        return [_fact_line(db, note, occasion) for note in notes if note.id not in said][:most]

    recent = last_sessions(db, view, occasion.branch, occasion.session_id, occasion.now)
    sections = [
        _Section("Rules and decisions:", 0.45, lines("rules", limit)),
        _Section("Stack and context:", 0.15, lines("setup", limit)),
        _Section("Open conflicts (ask the user which holds):", 0.15, list(_conflicts(db, view))),
        _Section("Commands that work:", 0.1, lines("commands", SHOWN_COMMANDS)),
        _Section("Last sessions:", 0.15, [_Line(escaped(line)) for line in recent]),
    ]
    total = sum(briefing.count(db, view, status) for status in (Status.ACTIVE, Status.DISPUTED))
    _fill(sections, occasion, wrap("\n".join([OPENING, LEFT_OUT.format(total), CLOSING])))
    ids = dict.fromkeys(id for s in sections for line in s.shown for id in line.fact_ids)
    left_out = total - len(said.union(ids))
    body = [text for s in sections if s.shown for text in (s.heading, *map(_bullet, s.shown))]
    if not body:
        return Brief(left_out=left_out)
    text = wrap("\n".join([OPENING, *body, *[LEFT_OUT.format(left_out)] * (left_out > 0), CLOSING]))
    return Brief(text, count_tokens(text), tuple(ids), left_out)


def _fill(sections: Sequence[_Section], occasion: Occasion, frame: str) -> None:
    """First each section within its share, then what room is left in order of importance."""
    chars = min(occasion.max_chars, MOST_CHARS)
    # A token is never more than four characters, so counting in tokens keeps both limits.
    room = whole = min(occasion.max_tokens, chars // 4) - count_tokens(frame)
    for by_share in (True, False):
        for section in sections:
            room -= _take(section, min(room, int(whole * section.share)) if by_share else room)


def _take(section: _Section, room: int) -> int:
    """Move lines from waiting to shown, in order, and return the tokens that they take."""
    used = 0
    while section.waiting:
        heading = "" if section.shown else f"{section.heading}\n"
        cost = count_tokens(f"{heading}{_bullet(section.waiting[0])}\n")
        if used + cost > room:
            break
        used += cost
        section.shown.append(section.waiting.pop(0))
    return used


def _bullet(line: _Line) -> str:
    return f"- {line.text}"


def _is_known(note: Note, topic: Topic, known: Known) -> bool:
    if topic == "commands":
        return known.names(note.object)
    return known.says(note.text)


def _fact_line(db: Db, note: Note, occasion: Occasion) -> _Line:
    remarks = ["all projects"] if note.project_id == GLOBAL else []
    if occasion.now - note.last_said > OLD:
        remarks.append(f"said {describe_age(note.last_said, occasion.now)}")
    if occasion.now - note.valid_from < RECENT and (change := briefing.change_behind(db, note)):
        branch, before = change
        if branch and occasion.branch and branch != occasion.branch:
            remarks.append(
                f"changed on branch {branch}; before: {one_line(before, FACT_CHARS // 2)}"
            )
    text = one_line(note.text, FACT_CHARS) + (f" ({'; '.join(remarks)})" if remarks else "")
    return _Line(escaped(text), (note.id,))


def _conflicts(db: Db, view: View) -> Iterator[_Line]:
    disputed = facts.visible(db, view, [Status.DISPUTED], SHOWN_CONFLICTS)
    for pair in conflicts_among(db, disputed):
        sides = (
            f"“{one_line(f.statement.text, FACT_CHARS // 2)}” ({f.id[:SHORT_ID]})" for f in pair
        )
        yield _Line(escaped(" or ".join(sides)), tuple(fact.id for fact in pair))
