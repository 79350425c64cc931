"""Reads an extraction, version 1: the facts that an agent hands in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.entities import canonical
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import (
    DEFAULT_WEIGHT,
    WHOLE_PROJECT,
    Polarity,
    Scope,
    Statement,
    When,
)
from claude_memory.records.model_json import (
    LIMITED,
    Closed,
    Occasions,
    Text,
    Weight,
    Words,
    without_nulls,
)
from claude_memory.records.predicates import COMMAND_PREDICATES, RULE_PREDICATES
from claude_memory.records.text import one_line
from claude_memory.records.validation import validate

_WHOLE = frozenset(
    ("", "repo", "repository", "project", "codebase", "app", "user", "we", "i", "team")
)
_PHRASES = {
    "uses_database": "uses {} as its database",
    "auth_method": "authenticates with {}",
    "deployment_platform": "is deployed on {}",
}

_Share = Annotated[float, Meta(ge=0, le=1)]


class _Entity(Closed, frozen=True):
    type: Text = ""
    name: Text = ""
    aliases: tuple[str, ...] = ()
    confidence: _Share = 1


class _Fact(Closed, frozen=True):
    predicate: Words
    object: Words
    quote: Words
    subject: Text = ""
    text: Text = ""
    time_hint: Text = ""
    polarity: Polarity = Polarity.POSITIVE
    confidence: _Share = 0.8
    strength: Literal["stated", "inferred"] = "stated"
    scope_hint: Scope = Scope.PROJECT
    decision_ref: Text | int = ""
    weight: Weight = DEFAULT_WEIGHT
    reason: Text = ""
    when: Occasions = Occasions()


class _Decision(Closed, frozen=True):
    title: Text = ""
    summary: Text = ""
    status_hint: Text = "accepted"
    emits_fact_indexes: tuple[int, ...] = ()


class _Signal(Closed, frozen=True):
    kind: Text = ""
    value: object = None


class _Extraction(Closed, frozen=True):
    version: Literal[1] = 1
    entities: Annotated[tuple[_Entity, ...], LIMITED] = ()
    facts: Annotated[tuple[_Fact, ...], LIMITED] = ()
    decisions: Annotated[tuple[_Decision, ...], LIMITED] = ()
    signals: Annotated[tuple[_Signal, ...], LIMITED] = ()


def parse_extraction(document: object) -> list[Statement]:
    """The redacted statements of an extraction. One wrong field refuses it whole."""
    if not isinstance(document, dict):
        raise UsageError("an extraction must be an object")
    extraction = validate(without_nulls(document), _Extraction)
    names = {
        alias.casefold(): entity.name
        for entity in extraction.entities
        if entity.name
        for alias in entity.aliases
    }
    supersedes = any(
        signal.kind == "supersession" and signal.value is not False for signal in extraction.signals
    )
    statements = [_statement(fact, names, supersedes) for fact in extraction.facts]
    decided = []
    reasons: dict[int, str] = {}
    for number, decision in enumerate(extraction.decisions):
        emitted = decision.emits_fact_indexes
        if any(not 0 <= index < len(statements) for index in emitted):
            raise UsageError(
                f"decisions[{number}].emits_fact_indexes names a fact that is not there"
            )
        if not emitted and decision.title:
            decided.append(_decision(decision))
        if decision.summary:
            reasons = dict.fromkeys(emitted, _clean(decision.summary)) | reasons
    for index, reason in reasons.items():
        if not extraction.facts[index].text:
            said = statements[index]
            statements[index] = replace(said, text=f"{said.text} {reason}")
    return [said for said in statements + decided if said.object and said.quote]


def _statement(fact: _Fact, names: Mapping[str, str], supersedes: bool) -> Statement:
    predicate = re.sub(r"\W+", "_", _clean(fact.predicate).lower()).strip("_") or "context"
    subject = _clean(fact.subject).lower().removeprefix("the ").removeprefix("this ")
    subject = WHOLE_PROJECT if subject in _WHOLE else subject
    value = _clean(names.get(fact.object.strip().casefold(), fact.object))
    if predicate not in (*RULE_PREDICATES, *COMMAND_PREDICATES):
        value = canonical(value)
    return Statement(
        subject=subject,
        predicate=predicate,
        object=value,
        text=_clean(fact.text) or _sentence(subject, predicate, value, fact.polarity),
        quote=redact(fact.quote).strip(),
        polarity=fact.polarity,
        scope=fact.scope_hint,
        proposed=fact.strength == "inferred",
        confidence=fact.confidence,
        supersedes=supersedes,
        time_hint=_clean(fact.time_hint),
        weight=fact.weight,
        reason=_clean(fact.reason),
        when=When(fact.when.errors, fact.when.paths, fact.when.commands).map(_clean),
    )


def _decision(decision: _Decision) -> Statement:
    title, summary = _clean(decision.title), _clean(decision.summary)
    status = decision.status_hint.lower()
    text = f"{title.rstrip('.')}: {summary}" if summary else title
    taken = status in ("accepted", "active", "decided", "approved")
    return Statement(
        predicate="decision",
        object=title,
        text=text if taken else f"{text} ({_clean(status)})",
        quote=summary or title,
        proposed=not taken,
        confidence=0.7,
    )


def _sentence(subject: str, predicate: str, value: str, polarity: Polarity) -> str:
    negative = polarity is Polarity.NEGATIVE
    if predicate in RULE_PREDICATES:
        about = "" if subject == WHOLE_PROJECT else f"{subject}: "
        words = f"{about}{'avoid: ' if negative else ''}{value}"
    elif negative and (predicate in _PHRASES or predicate.startswith("uses_")):
        words = f"the {subject} does not use {value}"
    elif predicate in _PHRASES or predicate.startswith("uses_"):
        words = f"the {subject} {_PHRASES.get(predicate, 'uses {}').format(value)}"
    else:
        words = f"the {subject}'s {predicate.replace('_', ' ')} is {'not ' * negative}{value}"
    return words[:1].upper() + words[1:] + ("" if words.endswith((".", "!")) else ".")


def _clean(text: str) -> str:
    return one_line(redact(text))
