"""Turns what a person typed into statements. docs/distiller.md describes the steps."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from claude_memory.pipeline.distill.clauses import (
    STANDING,
    UNSETTLED,
    Clause,
    Mark,
    clauses_of,
)
from claude_memory.pipeline.distill.entities import first_words
from claude_memory.pipeline.distill.hints import hinted
from claude_memory.pipeline.distill.lexicon import phrases
from claude_memory.pipeline.distill.prose import (
    Sentence,
    own_sentences,
)
from claude_memory.pipeline.distill.replies import accepted_proposal
from claude_memory.pipeline.distill.rules import read_rule
from claude_memory.pipeline.distill.stack import dismissed_name, read_stack, replacing
from claude_memory.pipeline.distill.stated import read_as_stated
from claude_memory.pipeline.distill.wording import LIKELY
from claude_memory.records.claims import Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.text import one_line

__all__ = ["distill_turn", "read_as_stated"]

MAX_PROPOSED = 3
"""For one turn, so that a pasted document cannot flood the review queue."""
MAX_SENTENCES = 200
MIN_PASSAGE_CHARS = 160

_WORD = re.compile(r"[a-z][a-z0-9]*")


def distill_turn(text: str, previous_reply: str = "") -> list[Statement]:
    """The lasting things that a typed turn says. `previous_reply` is what it answers."""
    sentences = own_sentences(text)[:MAX_SENTENCES]
    found = [
        _in_its_place(statement, sentences, position)
        for position, clauses in _clauses(sentences)
        for statement in _read(clauses)
    ]
    if previous_reply and sentences and not any(not s.proposed for s in found[:1]):
        found[:0] = filter(None, [accepted_proposal(sentences[0].text, previous_reply)])
    found = list(dict.fromkeys(found))
    proposed = sorted((s for s in found if s.proposed), key=lambda s: -s.confidence)
    return [s for s in found if not s.proposed] + proposed[:MAX_PROPOSED]


def _clauses(sentences: list[Sentence]) -> Iterator[tuple[int, list[Clause]]]:
    """Each sentence's clauses, with the marks that "Remember that." beside it gives them."""
    parsed = [clauses_of(s.text, s.heading) if _may_state(s) else [] for s in sentences]
    for position, clauses in enumerate(parsed):
        if not any(clause.core for clause in clauses):
            continue
        before = parsed[position - 1] if position else []
        after = parsed[position + 1] if position + 1 < len(parsed) else []
        trailing = _framing(clauses[-1:]) | _framing(after) & STANDING
        leading = _framing(before) if position == 1 else frozenset()
        yield position, [clause.marked(trailing | leading) for clause in clauses if clause.core]


def _framing(clauses: list[Clause]) -> frozenset[Mark]:
    """The marks of words that say nothing themselves."""
    if any(clause.core for clause in clauses):
        return frozenset()
    return frozenset(mark for clause in clauses for mark in clause.marks) - {Mark.QUESTION}


def _may_state(sentence: Sentence) -> bool:
    return bool(sentence.heading) or not _triggers().isdisjoint(_WORD.findall(sentence.text.lower()))


@cache
def _triggers() -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join([*phrases("trigger"), *first_words()])))


def _read(clauses: list[Clause]) -> list[Statement]:
    found: list[Statement] = []
    for clause in clauses:
        if found and (old := dismissed_name(clause)):
            found[-1] = replacing(found[-1], old)
        elif not clause.marks & UNSETTLED and (settled := _settled(clause)):
            found += settled
        elif hint := hinted(clause):
            found.append(hint)
    return found


def _settled(clause: Clause) -> list[Statement]:
    return read_stack(clause) or list(filter(None, [read_rule(clause)]))


def _in_its_place(statement: Statement, sentences: list[Sentence], position: int) -> Statement:
    passage = " ".join(s.text for s in sentences[max(position - 1, 0) : position + 2])
    if len(passage) >= MIN_PASSAGE_CHARS:
        statement = replace(statement, passage=derive_id(one_line(passage).lower()))
    if sentences[position].doubtful and not statement.proposed:
        return replace(statement, proposed=True, confidence=LIKELY)
    return statement
