"""Distills text that the user has declared to be a fact, as with `remember`.

Unlike in a typed turn, nothing in it is only proposed, and nothing is dropped.
"""

from dataclasses import replace

from claude_memory.pipeline.distill.alternatives import read_together
from claude_memory.pipeline.distill.english.clauses import Clause, clauses_of
from claude_memory.pipeline.distill.english.cues import UNCERTAIN, Cue, lead_of
from claude_memory.pipeline.distill.english.prose import MAX_SENTENCE_CHARS, split_sentences
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.english.wording import (
    PLAIN,
    as_sentence,
    points_at_the_moment,
    scope_of,
)
from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.pipeline.distill.rules.statements import read_as_rule
from claude_memory.pipeline.distill.stack.statements import read_stack
from claude_memory.records.claims import Scope, Statement
from claude_memory.records.predicates import RULE_PREDICATES
from claude_memory.records.text import one_line

_SAYS_NOTHING = (
    "filler",
    "link",
    "auxiliary",
    "adverb",
    "use",
    "adopt",
    "when",
    "kind",
    "pronoun",
    "determiner",
    "dismiss",
    Cue.NOTED,
    Cue.BACKGROUND,
    Cue.EVERYWHERE,
    Cue.LASTING,
)


def read_as_stated(text: str) -> list[Statement]:
    """The statements in the text: at least one, and none that is proposed."""
    clauses = _clauses(text)
    if _is_under_an_order(text) or not any(map(_recognised, clauses)):
        return [_as_context(text, clauses)]
    found = read_together(clauses, _read)
    if not _loses_words(found, text):
        return found
    names = [statement for statement in found if statement.predicate not in RULE_PREDICATES]
    if len(found) == 1 and not names:
        return [replace(found[0], text=as_sentence(text), quote=text)]
    return [*names, _as_context(text, clauses)]


def read_as_a_whole(text: str) -> Statement:
    """The text as one `context` statement, for when its parts would mislead by themselves."""
    return _as_context(text, [])


def _is_under_an_order(text: str) -> bool:
    """Whether the text is a list under an imperative, as in "never do these: push to main"."""
    heading, colon, _ = text.partition(":")
    return Span.of(lead_of(heading + colon)).opens("always", "never", "prohibition")


def _clauses(text: str) -> list[Clause]:
    if len(text) > MAX_SENTENCE_CHARS:
        return []
    sentences = (part for line in text.split("\n") for part in split_sentences(line))
    clauses = [clause for sentence in sentences for clause in clauses_of(sentence)]
    framing = frozenset(mark for clause in clauses if not clause.core for mark in clause.marks)
    return [clause.marked(framing) for clause in clauses if clause.core]


def _read(clause: Clause) -> list[Statement]:
    stands_alone = clause.core.has("finite") and not points_at_the_moment(clause.core)
    return _recognised(clause) or ([_as_context(clause.quote, [clause])] if stands_alone else [])


def _recognised(clause: Clause) -> list[Statement]:
    names = [] if clause.marks & (UNCERTAIN - {Cue.PASSING}) else read_stack(clause)
    statements = names or filter(None, [read_as_rule(clause)])
    return [replace(statement, proposed=False, confidence=PLAIN) for statement in statements]


def _loses_words(statements: list[Statement], text: str) -> bool:
    kept = Span.of(" ".join(f"{s.text} {s.object} {s.replaces}" for s in statements)).words
    missing = set(Span.of(text).without(*_SAYS_NOTHING).words) - {*kept, ","}
    return any(find_entity(word) is None for word in missing)


def _as_context(text: str, clauses: list[Clause]) -> Statement:
    everywhere = bool(clauses) and all(scope_of(clause) is Scope.GLOBAL for clause in clauses)
    return Statement(
        predicate="context",
        object=one_line(text).rstrip(".") or text,
        text=as_sentence(text),
        quote=text,
        scope=Scope.GLOBAL if everywhere else Scope.PROJECT,
    )
