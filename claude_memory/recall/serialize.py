"""Serializes records into the public JSON shapes of `contracts.shapes`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from claude_memory.contracts.shapes import (
    ConflictJson,
    FactJson,
    FactSummary,
    MessageJson,
    ReceiptJson,
    WhenJson,
)
from claude_memory.records.claims import Claim, When
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis, to_iso
from claude_memory.store import claims, facts, projects
from claude_memory.store.connection import Db


@dataclass(frozen=True)
class FactWithEvidence:
    """A fact with its receipts, oldest first, and the facts that contradict it."""

    fact: Fact
    receipts: Sequence[Claim]
    receipts_omitted: int
    rivals: Sequence[Fact]


def iso_or_none(at: Millis | None) -> str | None:
    return None if at is None else to_iso(at)


def message_json(message: Message, roots: Mapping[int, str]) -> MessageJson:
    shaped: MessageJson = {
        "id": message.id,
        "source": message.source,
        "source_id": message.source_id,
        "session_id": message.session_id,
        "project": roots.get(message.project_id),
        "branch": message.branch,
        "role": message.role.value,
        "at": to_iso(message.at),
        "text": message.text,
    }
    if message.rewound:
        shaped["rewound"] = True
    if message.time_guessed:
        shaped["time_guessed"] = True
    return shaped


def when_json(when: When) -> WhenJson:
    return {"errors": list(when.errors), "paths": list(when.paths), "commands": list(when.commands)}


def receipt_json(claim: Claim) -> ReceiptJson:
    shaped: ReceiptJson = {
        "message_id": claim.message_id,
        "session_id": claim.session_id,
        "quote": claim.statement.quote,
        "by": claim.by.value,
        "branch": claim.branch,
        "at": to_iso(claim.said_at),
    }
    author = claim.statement.author
    return {**shaped, "quote": "", "author": author} if author else shaped


def facts_json(db: Db, found: Sequence[Fact], receipts: int | None = None) -> list[FactJson]:
    """Serialize facts, each with its latest `receipts` receipts, or with all."""
    roots = projects.roots(db)
    return [fact_json(one, roots) for one in with_evidence(db, found, receipts)]


def with_evidence(
    db: Db, found: Sequence[Fact], receipts: int | None = None
) -> list[FactWithEvidence]:
    """Load each fact's latest `receipts` receipts, or all, and the facts that contradict it."""
    stating = claims.stating(db, (id for fact in found for id in fact.claim_ids))
    own = [[id for id in f.claim_ids if id in stating.get(f.project_id, ())] for f in found]
    shown = [ids[-receipts:] if receipts else ids for ids in own]
    evidence = {(c.project_id, c.id): c for c in claims.by_ids(db, chain.from_iterable(shown))}
    rivals: dict[str, list[Fact]] = {}
    for holder, challenger in conflicts_among(db, found):
        rivals.setdefault(holder.id, []).append(challenger)
        rivals.setdefault(challenger.id, []).append(holder)
    return [
        FactWithEvidence(
            fact,
            [evidence[fact.project_id, id] for id in some],
            len(ids) - len(some),
            rivals.get(fact.id, ()),
        )
        for fact, ids, some in zip(found, own, shown, strict=True)
    ]


def conflicts_among(db: Db, found: Sequence[Fact]) -> list[tuple[Fact, Fact]]:
    """The open conflicts that these facts are part of, each as (the active, the disputed)."""
    challengers = {fact.id: fact for fact in found if fact.disputes}
    challengers |= {fact.id: fact for fact in facts.disputing(db, (fact.id for fact in found))}
    holder_ids = {fact.disputes for fact in challengers.values() if fact.disputes}
    holders = {fact.id: fact for fact in facts.by_ids(db, holder_ids)}
    return [(holders[f.disputes], f) for f in challengers.values() if f.disputes in holders]


def conflicts_json(db: Db, pairs: Sequence[tuple[Fact, Fact]]) -> list[ConflictJson]:
    roots = projects.roots(db)
    return [
        {
            "id": derive_id(*sorted(fact.id for fact in pair)),
            "project": roots.get(pair[0].project_id),
            "fact_ids": [fact.id for fact in pair],
            "status": "open",
            "facts": [_summary(fact) for fact in pair],
        }
        for pair in pairs
    ]


def _summary(fact: Fact) -> FactSummary:
    shaped: FactSummary = {
        "id": fact.id,
        "text": fact.statement.text,
        "status": fact.status.value,
        "valid_from": to_iso(fact.valid_from),
    }
    return {**shaped, "author": author} if (author := fact.statement.author) else shaped


def fact_json(loaded: FactWithEvidence, roots: Mapping[int, str]) -> FactJson:
    fact, said = loaded.fact, loaded.fact.statement
    shaped: FactJson = {
        "id": fact.id,
        "text": said.text,
        "subject": said.subject,
        "predicate": said.predicate,
        "object": said.object,
        "polarity": said.polarity.value,
        "scope": said.scope.value,
        "project": roots.get(fact.project_id),
        "status": fact.status.value,
        "confidence": said.confidence,
        "valid_from": to_iso(fact.valid_from),
        "valid_to": iso_or_none(fact.valid_to),
        "weight": said.weight,
        "reason": said.reason,
        "sessions": fact.sessions,
        "when": when_json(said.when),
        "receipts": [receipt_json(claim) for claim in loaded.receipts],
    }
    if loaded.receipts_omitted:
        shaped["receipts_omitted"] = loaded.receipts_omitted
    if loaded.rivals:
        shaped["conflicts_with"] = [_summary(rival) for rival in loaded.rivals]
    if said.author:
        shaped["author"] = said.author
    if fact.private:
        shaped["private"] = True
    if fact.outdated:
        shaped["outdated"] = fact.outdated
    if said.time_hint:
        shaped["time_hint"] = said.time_hint
    return shaped
