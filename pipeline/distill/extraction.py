"""Reads an extraction, version 1: what a model returns, and what an agent hands in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.entities import canonical
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import WHOLE_PROJECT, Polarity, Scope, Statement
from claude_memory.records.predicates import COMMAND_PREDICATES, RULE_PREDICATES
from claude_memory.records.text import Json, one_line

MAX_ITEMS = 200
MAX_TEXT = 2000

# A field is text, a share from 0 to 1, a list of some type, or one of a few words.
_FIELDS: Mapping[str, Mapping[str, Any]] = {
    "entities": {"type": str, "name": str, "aliases": [str], "confidence": float},
    "facts": {
        **dict.fromkeys(("subject", "predicate", "object", "text", "quote", "time_hint"), str),
        "polarity": ("positive", "negative"),
        "confidence": float,
        "strength": ("stated", "inferred"),
        "scope_hint": ("project", "global"),
        "decision_ref": str | int,
    },
    "decisions": {"title": str, "summary": str, "status_hint": str, "emits_fact_indexes": [int]},
    "signals": {"kind": str, "value": object},
}
TABLES = tuple(_FIELDS)
_REQUIRED = {"facts": ("predicate", "object", "quote")}
_WHOLE = frozenset(
    ("", "repo", "repository", "project", "codebase", "app", "user", "we", "i", "team")
)
_PHRASES = {
    "uses_database": "uses {} as its database",
    "auth_method": "authenticates with {}",
    "deployment_platform": "is deployed on {}",
}


def parse_extraction(document: object) -> list[Statement]:
    """Its statements, redacted. One wrong field refuses it whole."""
    tables = _checked(document)
    names = {
        alias.casefold(): entity["name"]
        for entity in tables["entities"]
        if entity.get("name")
        for alias in entity.get("aliases", ())
    }
    supersedes = any(
        signal.get("kind") == "supersession" and signal.get("value") is not False
        for signal in tables["signals"]
    )
    statements = [_statement(fact, names, supersedes) for fact in tables["facts"]]
    decided = []
    reasons: dict[int, str] = {}
    for number, decision in enumerate(tables["decisions"]):
        emitted = decision.get("emits_fact_indexes", [])
        if any(not 0 <= index < len(statements) for index in emitted):
            raise UsageError(
                f"decisions[{number}].emits_fact_indexes names a fact that is not there"
            )
        if not emitted and decision.get("title"):
            decided.append(_decision(decision))
        if decision.get("summary"):
            reasons = dict.fromkeys(emitted, _clean(decision["summary"])) | reasons
    for index, reason in reasons.items():
        if not tables["facts"][index].get("text"):
            said = statements[index]
            statements[index] = replace(said, text=f"{said.text} {reason}")
    return [said for said in statements + decided if said.object and said.quote]


def _statement(fact: Json, names: Mapping[str, str], supersedes: bool) -> Statement:
    predicate = re.sub(r"\W+", "_", _clean(fact["predicate"]).lower()).strip("_") or "context"
    subject = _clean(fact.get("subject", "")).lower().removeprefix("the ").removeprefix("this ")
    subject = WHOLE_PROJECT if subject in _WHOLE else subject
    value = _clean(names.get(fact["object"].strip().casefold(), fact["object"]))
    if predicate not in (*RULE_PREDICATES, *COMMAND_PREDICATES):
        value = canonical(value)
    polarity = Polarity(fact.get("polarity", "positive"))
    return Statement(
        subject=subject,
        predicate=predicate,
        object=value,
        text=_clean(fact.get("text", "")) or _sentence(subject, predicate, value, polarity),
        quote=redact(fact["quote"]).strip(),
        polarity=polarity,
        scope=Scope(fact.get("scope_hint", "project")),
        proposed=fact.get("strength") == "inferred",
        confidence=float(fact.get("confidence", 0.8)),
        supersedes=supersedes,
        time_hint=_clean(fact.get("time_hint", "")),
    )


def _decision(decision: Json) -> Statement:
    title, summary = _clean(decision["title"]), _clean(decision.get("summary", ""))
    status = decision.get("status_hint", "accepted").lower()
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


def _checked(document: object) -> dict[str, list[Json]]:
    if not isinstance(document, dict):
        raise UsageError("an extraction must be an object")
    if document.get("version", 1) != 1:
        raise UsageError("version must be 1")
    if unknown := sorted(document.keys() - {*_FIELDS, "version"}):
        raise UsageError(f"{unknown[0][:40]} is not a key: use {', '.join(_FIELDS)}")
    tables = {}
    for table in _FIELDS:
        items = [] if document.get(table) is None else document[table]
        if not isinstance(items, list) or len(items) > MAX_ITEMS:
            raise UsageError(f"{table} must be a list of at most {MAX_ITEMS} objects")
        tables[table] = [_checked_item(item, table, number) for number, item in enumerate(items)]
    return tables


def _checked_item(item: object, table: str, number: int) -> Json:
    where, fields = f"{table}[{number}]", _FIELDS[table]
    if not isinstance(item, dict):
        raise UsageError(f"{where} must be an object")
    given = {key: value for key, value in item.items() if value is not None}
    for key, value in given.items():
        if key not in fields:
            raise UsageError(f"{where}.{key[:40]} is not a field: use {', '.join(fields)}")
        if wanted := _misfit(value, fields[key]):
            raise UsageError(f"{where}.{key} must be {wanted}")
    for key in _REQUIRED.get(table, ()):
        if not given.get(key, "").strip():
            raise UsageError(f"{where}.{key} is required")
    return given


def _misfit(value: object, kind: Any) -> str | None:
    """What the value should have been, if it is not."""
    if isinstance(kind, tuple):
        return None if value in kind else " or ".join(kind)
    if isinstance(kind, list):
        fits = isinstance(value, list) and all(type(item) is kind[0] for item in value)
        return None if fits else f"a list of {'strings' if kind[0] is str else 'whole numbers'}"
    if kind is float:
        fits = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1
        return None if fits else "a number from 0 to 1"
    if isinstance(value, str) and len(value) > MAX_TEXT:
        return f"at most {MAX_TEXT} characters long"
    return None if isinstance(value, kind) else "a string"
