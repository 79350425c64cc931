"""Step 2: cut a sentence into clauses, and mark how each was meant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from claude_memory.pipeline.distill.span import NOTHING, Span


class Mark(StrEnum):
    """Each is signalled by the word list of its name."""

    BACKGROUND = "background"
    NOTED = "noted"
    RULED = "ruled"
    DECIDED = "decided"
    STACK = "stack_heading"
    LASTING = "lasting"
    EVERYWHERE = "everywhere"
    HERE = "here"
    INSISTED = "insisted"
    CORRECTING = "correcting"
    PASSING = "passing"
    DOUBT = "doubt"
    FOREIGN = "foreign"
    QUESTION = "question"


STANDING = frozenset({Mark.NOTED, Mark.RULED, Mark.LASTING, Mark.EVERYWHERE, Mark.INSISTED})
"""The person has said that it holds beyond the task in hand."""
UNSETTLED = frozenset({Mark.PASSING, Mark.DOUBT, Mark.FOREIGN, Mark.QUESTION})
"""It is not put forward as true of this project from now on."""

_AT_EITHER_END = (Mark.NOTED, Mark.LASTING, Mark.EVERYWHERE, Mark.HERE)
_OPENING = (*_AT_EITHER_END, Mark.BACKGROUND, Mark.RULED, Mark.INSISTED)
_LABELS = (Mark.CORRECTING, Mark.DECIDED, Mark.STACK)
_ANYWHERE = (Mark.LASTING, Mark.EVERYWHERE, Mark.HERE, Mark.PASSING, Mark.DOUBT, Mark.FOREIGN)
_MAX_SUBJECT_WORDS = 5
_MAX_LABEL_WORDS = 10


@dataclass(frozen=True, slots=True)
class Clause:
    """ "[Note,] before a release, run the suite because CI skips it": setting, core, reason."""

    whole: Span
    """All of it, as typed."""
    said: Span
    """The setting, the core and the reason."""
    setting: Span
    core: Span
    reason: Span
    marks: frozenset[Mark]

    def marked(self, marks: frozenset[Mark]) -> "Clause":
        return replace(self, marks=self.marks | marks) if marks else self


def clauses_of(sentence: str, heading: str = "") -> list[Clause]:
    """The clauses in order. One of framing words alone ("remember that") has an empty core."""
    parsed = [parse(piece) for piece in _pieces(Span.of(sentence))]
    if "?" in sentence[-3:]:
        parsed = _mark_question(parsed)
    listed = _heading_marks(Span.of(heading)) if heading else frozenset()
    clauses, carried = [], listed
    for clause in parsed:
        clause = clause.marked(carried)
        clauses.append(clause)
        carried = listed | (clause.marks & UNSETTLED if clause.core else clause.marks)
    return _with_reasons(clauses)


def parse(piece: Span) -> Clause:
    said, marks = _peel(piece)
    setting = _setting(said)
    rest = said[len(setting) :].after("filler") if setting else said
    core = rest[: rest.find("reason", start=2)]
    reason = rest[len(core) :]
    core, closing = _peel_end(core)
    claim = (setting + core).without("not_doubt")
    if claim.has(*_ANYWHERE):
        marks |= {mark for mark in _ANYWHERE if claim.has(mark)}
    if said.starts("question") or core.starts("question"):
        marks.add(Mark.QUESTION)
    said = said if reason else said[: len(said) - len(rest) + len(core)]
    return Clause(piece, said, setting.trimmed(), core, reason, frozenset(marks | closing))


def _pieces(sentence: Span) -> Iterator[Span]:
    start = 0
    for at, word in enumerate(sentence.words):
        if at > start and (word == "," or sentence.starts("break", "conjunction", at=at)):
            if _parts_clauses(sentence[start:at], word, sentence[at:]):
                yield sentence[start:at].trimmed()
                start = at
    yield sentence[start:].trimmed()


def _parts_clauses(left: Span, joint: str, right: Span) -> bool:
    left = left.after("filler", *_OPENING)
    if not left:
        return False
    if right.starts("break"):
        return joint in ";:" or not left.starts("fronted")
    if joint == "," and not left.after(*_LABELS):
        return True
    if left.starts("fronted") and "," not in left.words and not left[1:].has("main_clause"):
        return False
    right = right.after("conjunction", "adverb_of_sequence")
    if right.starts("always", "never", "prohibition"):
        return not _continues(left, joint, right)
    if right.starts("clause_opener", "insisted") or (joint != "and" and right.starts("task")):
        return True
    return len(left) > 2 and right.up_to_comma().before("relative")[1:_MAX_SUBJECT_WORDS].has("finite")


def _continues(left: Span, joint: str, right: Span) -> bool:
    """Whether a "never" belongs to the clause before it: "ids are ULIDs, never numbers"."""
    if joint == ",":
        return len(right) < _MAX_SUBJECT_WORDS and left.has("be", "always", "use")
    return bool(left.starts("determiner", "pronoun")) and left.first not in ("we", "you")


def _peel(piece: Span) -> tuple[Span, set[Mark]]:
    """Take off the words that open a clause and only say how it is meant."""
    marks: set[Mark] = set()
    rest = piece.after()
    while length := rest.starts("filler", *_OPENING, *_LABELS):
        found = {m for m in (*_OPENING, *_LABELS) if rest.starts(m) == length}
        if found.issubset(_LABELS) and found and not _is_label(rest, length):
            break
        marks |= found
        rest = rest[length:].after()
    if Mark.INSISTED in marks:
        rest = _what_was_insisted(rest)
    elif len(rest) <= _MAX_LABEL_WORDS and rest.ends("rules_heading") and not rest.has("finite"):
        if not rest.starts("task", "practice", "always", "never", "prohibition"):
            return NOTHING, marks | {Mark.RULED}
    return _after_notes_file(rest, marks)


def _is_label(words: Span, length: int) -> bool:
    """ "No, use tabs" has one. "No default exports" does not."""
    rest = words[length:]
    return not rest or rest.first == "," or bool(rest.starts("clause_opener", "correcting", "use"))


def _what_was_insisted(rest: Span) -> Span:
    return rest[rest.find("always", "never", "prohibition", "stop", "practice") :]


def _after_notes_file(rest: Span, marks: set[Mark]) -> tuple[Span, set[Mark]]:
    """ "Put in CLAUDE.md that ..." asks for what follows to be kept."""
    if rest[:_MAX_LABEL_WORDS].has("notes_file") and rest.before("notes_file").has("record"):
        note = rest.beyond("notes_file")
        if not note or note.first in ("that", "to"):
            return note[1:], marks | {Mark.NOTED}
    return rest, marks


def _peel_end(core: Span) -> tuple[Span, set[Mark]]:
    marks: set[Mark] = set()
    core = core.trimmed()
    while length := core.ends("closer", *_AT_EITHER_END):
        marks |= {mark for mark in _AT_EITHER_END if core.ends(mark) == length}
        core = core[:-length].trimmed()
    return core, marks


def _setting(said: Span) -> Span:
    """An opening condition or place: "before a release", "in production"."""
    if not said.starts("fronted"):
        return NOTHING
    end = min(len(said.up_to_comma()), said.find("main_clause", start=said.starts("fronted") + 1))
    return said[:end] if end < len(said) else NOTHING


def _mark_question(clauses: list[Clause]) -> list[Clause]:
    """A question mark covers the whole sentence, unless a later clause opens the question."""
    asks = (Mark.QUESTION in c.marks and len(c.core) > 3 for c in clauses)
    if any(asks) or Mark.INSISTED in clauses[-1].marks:
        return clauses
    return [clause.marked(frozenset({Mark.QUESTION})) for clause in clauses]


def _heading_marks(heading: Span) -> frozenset[Mark]:
    marks = {m for m in (*_ANYWHERE, Mark.NOTED, Mark.STACK) if heading.has(m)}
    if heading.has("rules_heading") and not heading.after("filler").starts("task", "question"):
        marks.add(Mark.RULED)
    is_heading = heading.words[-1:] == (":",) or heading.ends("rules_heading", "here")
    return frozenset(marks if is_heading else ())


def _with_reasons(clauses: list[Clause]) -> list[Clause]:
    """Let a clause that only explains the one before it be that clause's reason."""
    joined = clauses[:1]
    for clause in clauses[1:]:
        last = joined[-1]
        if last.core and not last.reason and _explains(last, clause):
            gap = clause.whole
            clause = replace(last, whole=last.whole + gap, said=last.said + gap, reason=gap)
            joined.pop()
        joined.append(clause)
    return joined


def _explains(last: Clause, clause: Clause) -> bool:
    words = clause.whole.after("break")
    if words.starts("reason"):
        return not words.starts("conjunction") or not clause.core.has("absolute", "must", "use")
    is_order = last.core.starts("always", "never", "prohibition", "stop")
    refers_back = clause.core.has("pointer") or clause.core.first == "they"
    is_statement = not clause.core.starts("task", "always", "never", "prohibition", "question")
    return bool(is_order and refers_back and is_statement and not words.starts("conjunction"))
