"""Combines neighbouring statements in which one value replaces, or takes back, another."""

from collections.abc import Callable
from dataclasses import replace

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.span import Span
from claude_memory.pipeline.distill.entities import canonical, find_entity
from claude_memory.pipeline.distill.stack.statements import TOOL
from claude_memory.pipeline.distill.stack.usage import SLOTS
from claude_memory.records.claims import Polarity, Statement

_MAX_VALUE_WORDS = 3


def read_together(
    clauses: list[Clause], read: Callable[[Clause], list[Statement]]
) -> list[Statement]:
    """Make one statement of "stop using tabs, use spaces" or "we moved to X, so forget Y"."""
    readings = [read(clause) for clause in clauses]
    for at, clause in enumerate(clauses):
        if not (old := _rejected_value(clause)):
            continue
        for neighbour in (at + 1, at - 1):
            if 0 <= neighbour < len(clauses) and _offers_value(
                clauses[neighbour], readings[neighbour], old
            ):
                first, *others = readings[neighbour]
                readings[neighbour] = [replace(first, supersedes=True, replaces=old), *others]
                readings[at] = []
                break
    return [statement for reading in readings for statement in reading]


def last_changes(statements: list[Statement]) -> list[Statement]:
    """Keep only the last change of each single-valued predicate: Y, in "to X, but back to Y"."""
    changes = [
        s
        for s in statements
        if s.predicate in SLOTS
        and s.supersedes
        and s.polarity is Polarity.POSITIVE
        and not s.proposed
    ]
    last = {(s.predicate, s.subject): s for s in changes}
    return [s for s in statements if s not in changes or last[s.predicate, s.subject] is s]


def is_undone(statement: Statement, sentence: str, next_sentence: str) -> bool:
    """Whether a change is taken back at once, as by "but we reverted that"."""
    if not (statement.supersedes and statement.predicate in (*SLOTS, TOOL)):
        return False
    own = Span.of(sentence[max(sentence.find(statement.quote), 0) :])
    sequel = Span.of(next_sentence).after("filler", "pronoun", "when")
    return _ends_undone(own) or (sequel.opens("undone") and _ends_undone(sequel))


def _ends_undone(words: Span) -> bool:
    rest = words.beyond("undone").after("closer", "when")
    return words.has("undone") and (not rest.trimmed() or rest.opens("reason"))


def _rejected_value(clause: Clause) -> str:
    core = clause.core
    if not (core.opens("dismiss") or (core.opens("stop", "prohibition") and core[:3].has("using"))):
        return ""
    value = core.after("dismiss", "stop", "prohibition", "using").without("no_longer")
    is_value = len(value) <= _MAX_VALUE_WORDS and not value.has("pointer", "determiner")
    return canonical(value.spelled) if is_value and not clause.reason else ""


def _offers_value(clause: Clause, statements: list[Statement], old: str) -> bool:
    if not statements:
        return False
    new = statements[0]
    if new.proposed or new.replaces or new.polarity is Polarity.NEGATIVE:
        return False
    if find_entity(new.object):
        return find_entity(old) is not None
    return clause.core[:2].has("using", "adopt") or clause.core.has("style")
