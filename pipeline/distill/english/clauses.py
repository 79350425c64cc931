"""Splits a sentence into clauses, each marked with the cues that say how it is meant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from claude_memory.pipeline.distill.english.cues import (
    LABELS,
    OPENING,
    STANDING,
    UNCERTAIN,
    Cue,
    marks_within,
    peel_end,
    peel_start,
)
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.entities import mentioned

_MAX_SUBJECT_WORDS = 5


@dataclass(frozen=True, slots=True)
class Clause:
    """A clause, parsed into a setting, a core and a reason, with its cues in `marks`.

    In "before a release, run the suite because CI skips it", the setting is "before a release", the
    core "run the suite", and the reason "because CI skips it".
    """

    whole: Span
    """The clause as typed, with its cue words."""
    said: Span
    """The setting, the core and the reason."""
    setting: Span
    core: Span
    reason: Span
    marks: frozenset[Cue]

    @property
    def quote(self) -> str:
        return self.whole.after("break", "conjunction").verbatim

    def marked(self, marks: frozenset[Cue]) -> "Clause":
        return replace(self, marks=self.marks | marks) if marks else self


def clauses_of(sentence: str, marks: frozenset[Cue] = frozenset()) -> list[Clause]:
    """The clauses in order. One of framing words alone ("remember that") has an empty core."""
    clauses = [_parse(piece).marked(marks) for piece in _pieces(Span.of(sentence))]
    if "?" in sentence[-3:] and not _question_stands_apart(clauses):
        clauses = [clause.marked(frozenset({Cue.QUESTION})) for clause in clauses]
    return _with_reasons(_marked_backwards(_marked_forwards(clauses)))


def premise_of(clause: Clause) -> Clause | None:
    """The clause after "since" or "because", if it starts with "we" or "our"."""
    for words in (clause.setting, clause.reason.after()):
        premise = words.after("because")
        if len(premise) < len(words) and premise.first in ("we", "our"):
            return _parse(premise).marked(clause.marks & {Cue.DOUBT, Cue.FOREIGN})
    return None


def _parse(piece: Span) -> Clause:
    said, marks = peel_start(piece)
    setting = _setting(said)
    rest = said[len(setting) :].after("filler") if setting else said
    reason = rest[_start_of_reason(rest) :]
    core, closing = peel_end(rest[: len(rest) - len(reason)])
    marks |= closing | marks_within(setting + core)
    if core.opens("question") and not core.opens("stop"):
        marks.add(Cue.QUESTION)
    said = said if reason else said[: len(said) - len(rest) + len(core)]
    return Clause(piece, said, setting.trimmed(), core, reason, frozenset(marks))


def _setting(said: Span) -> Span:
    """An opening condition or place: "before a release", "in production"."""
    opener = said.starts("fronted")
    if not opener:
        return NOTHING
    end, is_clause = len(said.up_to_comma()), said.opens("subordinator")
    if end == len(said) or not is_clause:
        end = min(end, said.find("main_clause", start=opener + 2 * is_clause))
    return said[:end] if end < len(said) else NOTHING


def _start_of_reason(words: Span) -> int:
    at = words.find("reason", start=3 if words.words[1:3] == ("have", "since") else 2)
    head = words.up_to_comma()
    if len(head) > 2 and words[len(head) :].words[-1:] in (("it",), ("them",)):
        at = min(at, len(head))
    if "as" in words.words[2:at]:
        as_at = words.words.index("as", 2)
        if words[as_at : as_at + _MAX_SUBJECT_WORDS].before("relative").has("finite"):
            return as_at
    return at


def _pieces(sentence: Span) -> Iterator[Span]:
    start = 0
    for at in sentence.places("break", "conjunction", comma=True):
        if at > start and _parts_clauses(sentence[start:at], sentence[at:]):
            yield sentence[start:at].trimmed()
            start = at
    yield sentence[start:].trimmed()


def _parts_clauses(left: Span, right: Span) -> bool:
    joint, left = right.first, left.after("filler", *OPENING)
    if not left:
        return False
    if left.has("notes_file") and right.opens("so_it_says"):
        return False
    if left.has("adopt") and right.after("coordinator").opens("onward"):
        return False
    if right.opens("break"):
        is_field = joint == ":" and not left.after("empty_modifier").after("field")
        goes_on = _is_only_a_setting(left) if joint == ":" else left.opens("fronted")
        return not is_field and (joint == ";" or not goes_on)
    if joint == "," and not left.after(*LABELS):
        return True
    return not _is_only_a_setting(left) and _opens_clause(left, joint, right)


def _is_only_a_setting(words: Span) -> bool:
    return words.opens("fronted") and not _setting(words)


def _opens_clause(left: Span, joint: str, right: Span) -> bool:
    rest = right.after("conjunction", "adverb_of_sequence")
    if not rest.after("always"):
        return False
    if rest.opens("always", "never", "prohibition"):
        return not _continues(left, joint, rest)
    if rest.opens("clause_opener") or (joint != "then" and "then" in right.words[:2]):
        return True
    if (joint != "and" and rest.opens("task")) or rest[len(_setting(rest)) :].after().first == "we":
        return True
    subject_and_verb = rest[:_MAX_SUBJECT_WORDS].up_to_comma().before("relative")
    return (
        len(left) > 2 and not rest.opens("reason", "because") and subject_and_verb[1:].has("finite")
    )


def _continues(left: Span, joint: str, right: Span) -> bool:
    """Whether a "never" belongs to the clause before it: "ids are ULIDs, never numbers"."""
    if joint == ",":
        return len(right) < _MAX_SUBJECT_WORDS and left.has("be", "always", "using")
    return left.opens("determiner", "pronoun") and left.first not in ("we", "you")


def _question_stands_apart(clauses: list[Clause]) -> bool:
    """A question mark covers the whole sentence, unless it is rhetorical or one clause asks."""
    first, last = clauses[0], clauses[-1]
    checks_an_order = first.core.opens("always", "never") and last.whole.ends("understood")
    if checks_an_order or last.whole.has(Cue.INSISTED):
        return True
    if any(Cue.NOTED in clause.marks and clause.whole.has("polite") for clause in clauses):
        return True
    return any(Cue.QUESTION in clause.marks and len(clause.core) > 3 for clause in clauses)


def _marked_forwards(clauses: list[Clause]) -> list[Clause]:
    """A "maybe" covers the rest of its sentence; a lone "remember:" covers the next clause."""
    marked = clauses[:1]
    for clause in clauses[1:]:
        last = marked[-1]
        carried = last.marks & (UNCERTAIN | {Cue.RULED}) if last.core else last.marks
        marked.append(clause if clause.whole.opens("turnabout") else clause.marked(carried))
    return marked


def _marked_backwards(clauses: list[Clause]) -> list[Clause]:
    """A closing "I think" or "remember that" covers the clause before it."""
    marked = []
    for clause, following in pairwise(clauses):
        if following is clauses[-1] and not following.core:
            clause = clause.marked(following.marks)
        elif clause.core.opens("stop", "prohibition") and following.core.opens("using"):
            clause = clause.marked(following.marks & STANDING)
        marked.append(clause)
    return [*marked, clauses[-1]]


def _with_reasons(clauses: list[Clause]) -> list[Clause]:
    """Let a clause that only explains the one before it be that clause's reason."""
    joined = clauses[:1]
    for clause in clauses[1:]:
        last, words = joined[-1], clause.whole
        if last.core and clause.core and not last.reason and _explains(last, clause):
            joined[-1] = replace(
                last, whole=last.whole + words, said=last.said + words, reason=words
            )
        else:
            joined.append(clause)
    return joined


def _explains(last: Clause, clause: Clause) -> bool:
    words, core = clause.whole.after("break"), clause.core
    if words.opens("exception"):
        return True
    if words.opens("reason"):
        return words.first != "so" or not core.has("absolute", "must", "using")
    is_order = last.core.opens("always", "never", "prohibition", "stop") or last.core.has("must")
    refers_back = core.has("pointer") or core.first == "they"
    is_statement = not core.opens("task", "always", "never", "prohibition", "question")
    is_statement &= not (last.core.has("using") and mentioned(core.verbatim))
    follows = len(last.core) > 1 and not words.opens("conjunction")
    return bool(is_order and refers_back and is_statement and follows)
