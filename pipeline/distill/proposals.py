"""A sentence of no known form is still proposed when its words hint that it lasts."""

from math import tanh

from claude_memory.pipeline.distill.english.clauses import Clause, as_one
from claude_memory.pipeline.distill.english.cues import STANDING, Cue
from claude_memory.pipeline.distill.english.prefilter import Glance, skim
from claude_memory.pipeline.distill.english.wording import as_sentence, scope_of
from claude_memory.pipeline.distill.likelihood import log_odds
from claude_memory.records.claims import Statement

THRESHOLD = 0.2
MIN_WORDS = 4
MAX_WORDS = 50

_SAID_TO_STAND = 1
"""Added to the log odds where words such as "remember" frame the clause."""
_MIN_CONFIDENCE = 0.3
_CONFIDENCE_RANGE = 0.25


def may_hint(glance: Glance) -> bool:
    return len(glance.words) >= MIN_WORDS and log_odds(glance) >= THRESHOLD


def hinted(clauses: list[Clause]) -> list[Statement]:
    """The likeliest clause, or them all: "the db is shared, so we can't rename columns"."""
    readings = [as_one(clauses), *clauses] if len(clauses) > 1 else clauses
    margins = [(_score(clause) - THRESHOLD, clause) for clause in filter(_is_eligible, readings)]
    margin, likeliest = max(margins, key=lambda pair: pair[0], default=(-1, None))
    return [_proposal(likeliest, margin)] if likeliest and margin >= 0 else []


def _is_eligible(clause: Clause) -> bool:
    return MIN_WORDS <= len(clause.said) <= MAX_WORDS and Cue.FOREIGN not in clause.marks


def _score(clause: Clause) -> float:
    glance = skim(clause.whole.verbatim)._replace(asks=Cue.QUESTION in clause.marks)
    return log_odds(glance) + _SAID_TO_STAND * bool(clause.marks & STANDING)


def _proposal(clause: Clause, margin: float) -> Statement:
    said = clause.said
    return Statement(
        predicate="context",
        object=said.spelled,
        text=as_sentence(said.verbatim + "?" * (Cue.QUESTION in clause.marks)),
        quote=said.verbatim,
        scope=scope_of(clause),
        proposed=True,
        confidence=round(_MIN_CONFIDENCE + _CONFIDENCE_RANGE * tanh(margin / 2), 2),
    )
