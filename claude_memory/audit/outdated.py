"""Audit check for lines in instruction files that state what a newer fact has replaced."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from claude_memory.audit.audience import Audience, Audited
from claude_memory.audit.findings import Finding, FindingKind, Location
from claude_memory.audit.passages import Passage
from claude_memory.pipeline.distill.entities import find_entity, mentioned
from claude_memory.pipeline.distill.local import distill_turn
from claude_memory.pipeline.resolve.normalize import normalize_text, split_version
from claude_memory.records.claims import Polarity, Statement, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.predicates import POLICIES, RULE_PREDICATES, PredicatePolicy
from claude_memory.records.projects import GLOBAL
from claude_memory.records.text import one_line
from claude_memory.records.times import to_iso

MAX_QUOTE_CHARS = 120
MAX_OTHER_WORDS = 4

_NEGATION = re.compile(r"\b(?:not|no|never|avoid|without)\b|n['’]t\b", re.IGNORECASE)
_HISTORY = re.compile(
    r"\b(?:(?:migrat|mov|switch)\w+ (?:away |off )?(?:from|off)|used to|previously|formerly|legacy"
    r"|deprecated|dropped|replaced|instead of|old)\b",
    re.IGNORECASE,
)
_mentioned = lru_cache(maxsize=1)(mentioned)  # Each change is held against the same sentence.
_GLOBAL_AUDIENCES = (Audience.ORGANISATION, Audience.ALL_MY_PROJECTS)


@dataclass(frozen=True, slots=True)
class Replacement:
    """A superseded statement, and the active fact that replaced it, directly or through others."""

    old: Statement
    new: Fact


class Outdated:
    """Finds a file's outdated lines, given the project's active and superseded facts."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._active = [fact for fact in facts if fact.status is Status.ACTIVE]
        in_use = {_value(fact.statement) for fact in self._active}
        self._changes = [c for c in _changes(facts) if _value(c.old) not in in_use]
        self._names_in_use = {name for name, _, is_positive in in_use if is_positive}

    def findings(self, file: Audited) -> Iterator[Finding]:
        for passage in file.passages:
            # A global file may rightly say what one project has turned away from.
            newer = (
                fact
                for fact in self._newer_than(passage)
                if fact.project_id == GLOBAL or file.audience not in _GLOBAL_AUDIENCES
            )
            if fact := next(newer, None):
                yield _finding(file, passage, fact)

    def _newer_than(self, passage: Passage) -> Iterator[Fact]:
        for sentence in () if passage.is_code else passage.sentences:
            yield from (change.new for change in self._changes if _still_says(sentence, change))
            yield from self._rivals(sentence)

    def _rivals(self, sentence: str) -> Iterator[Fact]:
        """The user's active facts whose single value the sentence contradicts."""
        for said in distill_turn(sentence) if _mentioned(sentence) else ():
            name, _, is_positive = _value(said)
            is_single = POLICIES.get(said.predicate, PredicatePolicy()).values == "one"
            if is_single and is_positive and not said.proposed and name not in self._names_in_use:
                yield from (
                    fact
                    for fact in self._active
                    if fact.trust >= Trust.TYPED and _topic(fact.statement) == _topic(said)
                )


def _changes(facts: Sequence[Fact]) -> Iterator[Replacement]:
    by_id = {fact.id: fact for fact in facts}
    for fact in facts:
        latest, said = fact, fact.statement
        for _ in facts:
            if latest.superseded_by not in by_id:
                break
            latest = by_id[latest.superseded_by]
        if latest.status is Status.ACTIVE and latest is not fact:
            yield Replacement(said, latest)
        if latest.status is Status.ACTIVE and said.replaces:
            yield Replacement(
                replace(said, object=said.replaces, polarity=Polarity.POSITIVE), latest
            )


def _still_says(sentence: str, change: Replacement) -> bool:
    old, new = change.old, change.new.statement
    is_positive = old.polarity is Polarity.POSITIVE
    if old.predicate not in RULE_PREDICATES or find_entity(old.object):
        is_affirmed = not _NEGATION.search(sentence) and not _HISTORY.search(sentence)
        gives_new = new.polarity is old.polarity and _names(sentence, new.object)
        return _names(sentence, old.object) and is_affirmed == is_positive and not gives_new
    words, old_words = normalize_text(sentence).words, normalize_text(old.object).words
    if is_denied := bool(_NEGATION.search(sentence)) and not _NEGATION.search(old.object):
        words = frozenset(word.removeprefix("not:").removeprefix("no:") for word in words)
    added = normalize_text(new.object).words - old_words
    has_old = old_words <= words and len(words - old_words) <= MAX_OTHER_WORDS
    return has_old and is_denied != is_positive and not (added and added <= words)


def _names(sentence: str, value: str) -> bool:
    """Whether the sentence names the value, with no version or with the value's own."""
    name, version = split_version(value)
    entity = find_entity(value)
    if entity and entity not in _mentioned(sentence):
        return False
    spellings = "|".join(map(re.escape, (entity.name, *entity.aliases) if entity else (name,)))
    found = re.search(rf"(?<!\w)(?:{spellings})(?: ?v?(\d+(?:\.\d+)*))?(?!\w)", sentence, re.I)
    return found is not None and (
        not version or not found[1] or f"{found[1]}.".startswith(f"{version}.")
    )


def _value(said: Statement) -> tuple[str, str, bool]:
    return *split_version(said.object), said.polarity is Polarity.POSITIVE


def _topic(said: Statement) -> tuple[str, str, Polarity]:
    return said.subject, said.predicate, said.polarity


def _finding(file: Audited, passage: Passage, fact: Fact) -> Finding:
    old, new = (one_line(text, MAX_QUOTE_CHARS) for text in (passage.text, fact.statement.text))
    is_published = passage.numbers[0] in file.generated
    return Finding(
        kind=FindingKind.SUPERSEDED,
        at=Location(file.path, passage.numbers[0]),
        tokens=passage.tokens,
        message=f"It still says “{old}”, but since {to_iso(fact.valid_from)[:10]}: “{new}”",
        fix="Run `claude-memory publish`."
        if is_published
        else f"Update it, or `claude-memory forget {fact.id[:SHORT_ID]}` if the file is right.",
        wasted=passage.numbers,
    )
