"""A clause of no known form is still proposed when enough of its words hint at a rule."""

import re

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.marks import Mark
from claude_memory.pipeline.distill.english.wording import (
    as_sentence,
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
    hints = table("words")["hints"]
    score: int = sum(points for name, points in hints["words"].items() if clause.said.has(name))
    score += sum(hints["marks"].get(mark, 0) for mark in clause.marks)
    return (
        score - points_at_the_moment(clause.core) - bool(_IDENTIFIER.search(clause.said.verbatim))
    )
