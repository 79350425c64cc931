"""Turns what a person typed into statements. docs/distiller.md describes the steps."""

import re
from collections.abc import Iterator
from dataclasses import replace

from claude_memory.pipeline.distill.agreements import MAX_PROPOSAL_CHARS, accepted_proposal
from claude_memory.pipeline.distill.alternatives import is_undone, last_changes, read_together
from claude_memory.pipeline.distill.english.clauses import Clause, clauses_of, premise_of
from claude_memory.pipeline.distill.english.cues import (
    STANDING,
    UNCERTAIN,
    Cue,
    heading_marks,
    lead_of,
)
from claude_memory.pipeline.distill.english.prefilter import may_state, skim
from claude_memory.pipeline.distill.english.prose import Sentence, own_sentences
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.english.wording import as_proposed
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.pipeline.distill.rules.statements import read_rule
from claude_memory.pipeline.distill.stack.statements import read_stack
from claude_memory.records.claims import Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.text import one_line

VERSION = 1
"""Raise it when the rules change, so that stored history is distilled again after the upgrade."""
MAX_PROPOSED = 3
"""For one turn, so that a pasted document cannot flood the review queue."""
MIN_PASSAGE_CHARS = 160

_MAX_FRAME_CHARS = 60
_RELATIVE_TIME = re.compile(
    r"(?<! since)(?<! of)(?<! from)(?<! until) (yesterday|today|(?:last|this) "
    r"(?:night|morning|week|month|sprint|year)|(?:a few|a couple of|\w+) (?:day|week|month)s? ago)"
    r"(?=[.,]| because)"
)
_NO_CUE = UNCERTAIN | {Cue.HERE}


def distill_turn(text: str, previous_reply: str = "") -> list[Statement]:
    """The lasting things that a typed turn says. `previous_reply` is what it answers."""
    sentences = own_sentences(text)
    found = [
        _in_its_place(_undated(statement), sentences, position)
        for position, clauses in _clauses(sentences, previous_reply)
        for statement in read_together(clauses, _read)
    ]
    if previous_reply and sentences:
        accepted = accepted_proposal([sentence.text for sentence in sentences], previous_reply)
        if accepted and all(accepted.object != statement.object for statement in found):
            found.insert(0, accepted)
    found = last_changes(list(dict.fromkeys(found)))
    proposed = sorted((s for s in found if s.proposed), key=lambda s: -s.confidence)
    return [s for s in found if not s.proposed] + proposed[:MAX_PROPOSED]


def _clauses(sentences: list[Sentence], reply: str) -> Iterator[tuple[int, list[Clause]]]:
    """The clauses of each sentence worth parsing, with the marks that its neighbours give it."""
    headings = {text: heading_marks(text) for text in {s.heading for s in sentences}}
    leads = {text: lead_of(text) for text in headings}
    sentences = [_after_lead(sentence, leads[sentence.heading]) for sentence in sentences]
    worth = [*(may_state(skim(sentence.text)) for sentence in sentences), False]
    for position, sentence in enumerate(sentences):
        if Cue.RULED in headings.get(sentence.text, ()) or leads.get(sentence.text):
            continue
        marks = headings[sentence.heading]
        if worth[position + 1]:
            marks |= _framing(sentences[position + 1]) & (STANDING | {Cue.DOUBT})
        if position == 1 and (worth[0] or worth[1]):
            marks |= _framing(sentences[0])
        if sentence.doubtful and Cue.RULED not in marks and not _says_it_lasts(sentence):
            continue
        if worth[position] or not marks <= _NO_CUE:
            if position == 0 and _overrules(sentence.text, reply):
                marks |= {Cue.CORRECTING}
            recent = sentences[max(position - 1, 0) : position + 1]
            if _sets_an_errand(recent):
                marks |= {Cue.ERRAND}
            if any(Cue.AMENDING in skim(one.text).lists for one in recent):
                marks |= {Cue.AMENDING}
            yield position, [c for c in clauses_of(sentence.text, marks) if c.core]


def _after_lead(item: Sentence, lead: str) -> Sentence:
    if not lead:
        return item
    words = Span.of(item.text)
    if words.opens("fronted") or (words.opens("negation", "prohibition") and lead[-1] != ","):
        return item
    is_name = not item.text.partition(" ")[0].istitle() or words.opens("known_name")
    return replace(
        item, text=f"{lead} {item.text if is_name else item.text[0].lower() + item.text[1:]}"
    )


def _sets_an_errand(sentences: list[Sentence]) -> bool:
    """After "write a script that ...", an order is about that script."""
    openings = (Span.of(sentence.text[:_MAX_FRAME_CHARS]) for sentence in sentences)
    return any(words.after("filler", "polite").opens(Cue.ERRAND) for words in openings)


def _says_it_lasts(sentence: Sentence) -> bool:
    """Reviews and plans are full of "never" and "must", but hardly ever say "from now on"."""
    return Span.of(sentence.text).after("filler").opens(Cue.LASTING, Cue.EVERYWHERE, Cue.RULED)


def _framing(sentence: Sentence) -> frozenset[Cue]:
    """The marks of a sentence that says nothing itself, such as "Remember that." """
    if len(sentence.text) > _MAX_FRAME_CHARS or sentence.text.endswith(":"):
        return frozenset()
    clauses = clauses_of(sentence.text)
    if any(clause.core for clause in clauses):
        return frozenset()
    return frozenset(mark for clause in clauses for mark in clause.marks) - {Cue.QUESTION}


def _overrules(sentence: str, reply: str) -> bool:
    """As in "use uv instead", just after the assistant has reached for another tool."""
    is_alternative = sentence.lower().rstrip(".!").endswith(" instead")
    return is_alternative and bool(mentioned(sentence) and mentioned(reply[-MAX_PROPOSAL_CHARS:]))


def _read(clause: Clause) -> list[Statement]:
    return _stated(clause) or _presupposed(clause)


def _stated(clause: Clause) -> list[Statement]:
    doubts = clause.marks & UNCERTAIN
    if not doubts:
        return read_stack(clause) or list(filter(None, [read_rule(clause)]))
    if doubts == {Cue.PASSING} and clause.core.first == "we":
        return list(map(as_proposed, read_stack(clause)))
    return []


def _presupposed(clause: Clause) -> list[Statement]:
    """What "since we use Postgres, make it JSONB" takes for granted."""
    premise = premise_of(clause)
    return read_stack(premise) if premise and not premise.marks & UNCERTAIN else []


def _undated(statement: Statement) -> Statement:
    """A fact is read for months, and the "last week" of a change would soon be false."""
    when = statement.supersedes and _RELATIVE_TIME.search(statement.text)
    if not when:
        return statement
    return replace(statement, text=statement.text.replace(when[0], "", 1), time_hint=when[1])


def _in_its_place(statement: Statement, sentences: list[Sentence], position: int) -> Statement:
    if statement.quote not in sentences[position].text:  # It begins with its heading's words.
        statement = replace(statement, quote=sentences[position].text)
    passage = " ".join(s.text for s in sentences[max(position - 1, 0) : position + 2])
    if len(passage) >= MIN_PASSAGE_CHARS:
        statement = replace(statement, passage=derive_id(one_line(passage).lower()))
    sequel = "".join(s.text for s in sentences[position + 1 : position + 2])
    undone = is_undone(statement, sentences[position].text, sequel)
    return as_proposed(statement) if undone or sentences[position].doubtful else statement
