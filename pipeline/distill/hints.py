"""A clause of no known form is still proposed when enough of its words hint at a rule."""

import re
from functools import cache

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.lexicon import lists_in
from claude_memory.pipeline.distill.english.marks import Mark
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.english.wording import (
    as_sentence,
    is_plural,
    points_at_the_moment,
    scope_of,
)
from claude_memory.records.claims import Statement

THRESHOLD = 3
MIN_WORDS = 4
MAX_WORDS = 45

_IDENTIFIER = re.compile(r"\w\(\)|[a-z]{2}[A-Z][a-z]+[A-Z]|\w\.\w+:\d|\bline \d")
"""Talk of one function or line is about the work in hand."""
_BASE_CONFIDENCE = 0.2
_CONFIDENCE_A_POINT = 0.05
_MAX_CONFIDENCE = 0.55


def may_hint(lists: set[str]) -> bool:
    """For a whole sentence, where what counts against one clause may stand in another."""
    return _points(lists, "for") + max(_points(lists, "against"), -1) >= THRESHOLD


def hinted(clause: Clause) -> Statement | None:
    said = clause.said
    if not MIN_WORDS <= len(said) <= MAX_WORDS or Mark.FOREIGN in clause.marks:
        return None
    score = _score(clause)
    if score < THRESHOLD:
        return None
    return Statement(
        predicate="context",
        object=said.spelled,
        text=as_sentence(said.verbatim + "?" * (Mark.QUESTION in clause.marks)),
        quote=said.verbatim,
        scope=scope_of(clause),
        proposed=True,
        confidence=round(min(_BASE_CONFIDENCE + score * _CONFIDENCE_A_POINT, _MAX_CONFIDENCE), 2),
    )


def _score(clause: Clause) -> int:
    lists, marks = lists_in(clause.said.words), table("words")["hints"]["marks"]
    score: int = _points(lists, "for") + sum(marks.get(mark, 0) for mark in clause.marks)
    score += _is_general(clause.core)
    if score < THRESHOLD:
        return score
    in_hand = points_at_the_moment(clause.core) + bool(_IDENTIFIER.search(clause.said.verbatim))
    return score + _points(lists, "against") - in_hand


def _is_general(core: Span) -> bool:
    """Whether it opens with a kind of thing: "releases are ...", "each package has ..."."""
    is_kind = is_plural(core.first) or core.opens("quantifier")
    return is_kind and core[1:4].has("finite", "arranged") and not core.opens("finite")


def _points(lists: set[str], side: str) -> int:
    hints = _hints(side)
    return sum(
        points for name in lists & hints.keys() for rest, points in hints[name] if rest <= lists
    )


@cache
def _hints(side: str) -> dict[str, list[tuple[set[str], int]]]:
    """Under the first list of each hint: the other lists that it needs, and its points."""
    hints: dict[str, list[tuple[set[str], int]]] = {}
    for names, points in table("words")["hints"][side].items():
        first, *rest = names.split()
        hints.setdefault(first, []).append((set(rest), points))
    return hints
