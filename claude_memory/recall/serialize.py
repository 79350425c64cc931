"""The JSON shapes of records. They are public: fields may be added, never changed or removed."""

from collections.abc import Mapping, Sequence

from claude_memory.records.claims import Act, Claim, When
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message
from claude_memory.records.text import Json
from claude_memory.records.times import Millis, to_iso
from claude_memory.store import claims, facts, projects
from claude_memory.store.connection import Db


def iso_or_none(at: Millis | None) -> str | None:
    return None if at is None else to_iso(at)


def message_json(message: Message, roots: Mapping[int, str]) -> Json:
    flags = {"rewound": message.rewound, "time_guessed": message.time_guessed}
    return {
        "id": message.id,
        "source": message.source,
        "source_id": message.source_id,
        "session_id": message.session_id,
        "project": roots.get(message.project_id),
        "branch": message.branch,
        "role": message.role.value,
        "at": to_iso(message.at),
        "text": message.text,
        **{name: True for name, raised in flags.items() if raised},
    }


def when_json(when: When) -> Json:
    return {"errors": list(when.errors), "paths": list(when.paths), "commands": list(when.commands)}


def receipt_json(claim: Claim) -> Json:
    return {
        "message_id": claim.message_id,
        "session_id": claim.session_id,
        "quote": claim.statement.quote,
        "by": claim.by.value,
        "branch": claim.branch,
        "at": to_iso(claim.said_at),
    }


def facts_json(db: Db, found: Sequence[Fact], receipts: int | None = None) -> list[Json]:
    """Each with its latest `receipts` receipts, or all, and with the facts that it contradicts."""
    roots = projects.roots(db)
    wanted = (id for fact in found for id in fact.claim_ids)
    evidence = {(c.project_id, c.id): c for c in claims.by_ids(db, wanted) if c.act is Act.STATE}
    rivals: dict[str, list[Json]] = {}
    for holder, challenger in conflicts_among(db, found):
        rivals.setdefault(holder.id, []).append(_mention(challenger))
        rivals.setdefault(challenger.id, []).append(_mention(holder))
    shaped = []
    for fact in found:
        keys = ((fact.project_id, id) for id in fact.claim_ids)
        own = [evidence[key] for key in keys if key in evidence]
        shown = own[-receipts:] if receipts else own
        optional = {
            "receipts_omitted": len(own) - len(shown),
            "conflicts_with": rivals.get(fact.id),
            "time_hint": fact.statement.time_hint,
        }
        shaped.append(
            _fact_json(fact, roots)
            | {"receipts": [receipt_json(claim) for claim in shown]}
            | {name: value for name, value in optional.items() if value}
        )
    return shaped


def conflicts_among(db: Db, found: Sequence[Fact]) -> list[tuple[Fact, Fact]]:
    """The open conflicts that these facts are part of, each as (the active, the disputed)."""
    challengers = {fact.id: fact for fact in found if fact.disputes}
    challengers |= {fact.id: fact for fact in facts.disputing(db, (fact.id for fact in found))}
    holder_ids = {fact.disputes for fact in challengers.values() if fact.disputes}
    holders = {fact.id: fact for fact in facts.by_ids(db, holder_ids)}
    return [(holders[f.disputes], f) for f in challengers.values() if f.disputes in holders]


def conflicts_json(db: Db, pairs: Sequence[tuple[Fact, Fact]]) -> list[Json]:
    roots = projects.roots(db)
    return [
        {
            "id": derive_id(*sorted(fact.id for fact in pair)),
            "project": roots.get(pair[0].project_id),
            "fact_ids": [fact.id for fact in pair],
            "status": "open",
            "facts": [_mention(fact) for fact in pair],
        }
        for pair in pairs
    ]


def _mention(fact: Fact) -> Json:
    return {
        "id": fact.id,
        "text": fact.statement.text,
        "status": fact.status.value,
        "valid_from": to_iso(fact.valid_from),
    }


def _fact_json(fact: Fact, roots: Mapping[int, str]) -> Json:
    said = fact.statement
    return {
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
    }
