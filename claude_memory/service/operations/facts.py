"""Operations that read facts and their history."""

from collections.abc import Iterator
from typing import Literal

from claude_memory.contracts.facts import (
    EXPLAIN,
    LIST_CHANGES,
    LIST_CONFLICTS,
    LIST_FACTS,
    ChangeList,
    ConflictList,
    CorrectionJson,
    Explanation,
    FactEvent,
    FactList,
)
from claude_memory.contracts.shapes import FactJson
from claude_memory.errors import UserError
from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.recall.serialize import conflicts_among, conflicts_json, facts_json
from claude_memory.records.claims import Act, Claim, Origin
from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.times import Millis, now, parse_time, to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.settings import Settings
from claude_memory.store import claims, facts
from claude_memory.store.connection import Db

StatusChoice = Literal[
    "active", "proposed", "disputed", "superseded", "expired", "forgotten", "all"
]
AGENT_RECEIPTS = 5


@implements(LIST_FACTS)
async def listing(
    memory: Memory,
    caller: Caller,
    *,
    status: StatusChoice = "active",
    as_of: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> FactList:
    view, settings = await memory.view(caller), memory.settings
    statuses = list(Status) if status == "all" else [Status(status)]
    at = None if as_of is None else parse_time(as_of, now())

    def query(db: Db) -> FactList:
        if at is None:
            counts = facts.count(db, view)
            total = sum(counts[wanted] for wanted in statuses)
            page = facts.visible(db, view, statuses, -1 if limit is None else limit, offset)
        else:
            found = [fact for fact in _as_of(db, view, settings, at) if fact.status in statuses]
            total, page = len(found), found[offset:][:limit]
        return {"facts": facts_json(db, page), "total": total}

    return await memory.database.read(query)


@implements(EXPLAIN)
async def explain(memory: Memory, caller: Caller, *, id: str) -> Explanation:
    """A fact's receipts, what it replaced, what replaced it, and the corrections made to it."""

    def query(db: Db) -> Explanation:
        fact = require_fact(db, id)
        successors = facts.by_ids(db, [fact.superseded_by or ""])
        corrections = [c for c in claims.by_ids(db, fact.claim_ids) if c.act is not Act.STATE]
        return {
            "fact": facts_json(db, [fact], AGENT_RECEIPTS if caller.is_agent else None)[0],
            "replaced": facts_json(db, facts.replaced_by(db, fact.id), 1),
            "replaced_by": facts_json(db, successors, 1),
            "conflicts": conflicts_json(db, conflicts_among(db, [fact])),
            "corrections": [
                _correction_json(claim)
                for claim in sorted(corrections, key=lambda claim: claim.said_at)
            ],
        }

    return await memory.database.read(query)


@implements(LIST_CONFLICTS)
async def conflicts(memory: Memory, caller: Caller) -> ConflictList:
    view = await memory.view(caller)

    def query(db: Db) -> ConflictList:
        pairs = conflicts_among(db, facts.visible(db, view, [Status.DISPUTED]))
        return {"conflicts": conflicts_json(db, pairs)}

    return await memory.database.read(query)


@implements(LIST_CHANGES)
async def changes(memory: Memory, caller: Caller, *, since: str = "7d") -> ChangeList:
    """What began or ceased to hold, or was edited, newest first."""
    view, start = await memory.view(caller), parse_time(since, now())

    def query(db: Db) -> ChangeList:
        changed = facts.changed_since(db, view, start)
        events = [
            _event_json(at, kind, fact, shaped)
            for fact, shaped in zip(changed, facts_json(db, changed, 1), strict=True)
            for at, kind in _events(fact)
            if at >= start
        ]
        edited = {claim.id: claim.said_at for claim in claims.edits_since(db, start)}
        reworded = facts.with_claims(db, view, edited)
        events += [
            {"at": to_iso(edited[id]), "kind": "edited", "fact": shaped}
            for fact, shaped in zip(reworded, facts_json(db, reworded, 1), strict=True)
            for id in edited.keys() & fact.claim_ids
        ]
        events.sort(key=lambda event: (event["at"], event["kind"] == "added"), reverse=True)
        return {"since": to_iso(start), "changes": events}

    return await memory.database.read(query)


def require_fact(db: Db, id: str) -> Fact:
    if fact := facts.find(db, id):
        return fact
    raise UserError(f"no fact has the id {id!r}: `claude-memory facts --status all` lists them")


def _correction_json(claim: Claim) -> CorrectionJson:
    said = claim.statement
    shaped: CorrectionJson = {
        "kind": claim.act.value,
        "by": claim.by.value,
        "at": to_iso(claim.said_at),
    }
    if claim.act is Act.EDIT and said.text:
        shaped["text"] = said.text
    if claim.act is Act.RETIRE and said.reason:
        shaped["reason"] = said.reason
    if claim.origin is Origin.MODEL:
        if said.quote:
            shaped["quote"] = said.quote
        shaped["by_model"] = True
    return shaped


def _events(fact: Fact) -> Iterator[tuple[Millis, str]]:
    """A proposal that was never approved changed nothing."""
    if fact.active_from is not None:
        yield fact.active_from, "added"
    elif fact.status is Status.DISPUTED:
        yield fact.valid_from, fact.status.value
    if fact.valid_to is not None and fact.active_from is not None:
        yield fact.valid_to, fact.status.value


def _event_json(at: Millis, kind: str, fact: Fact, shaped: FactJson) -> FactEvent:
    event: FactEvent = {"at": to_iso(at), "kind": kind, "fact": shaped}
    return {**event, "replaced_by": fact.superseded_by} if kind == Status.SUPERSEDED else event


def _as_of(db: Db, view: View, settings: Settings, at: Millis) -> list[Fact]:
    """The facts as they stood then, less those that have since been forgotten."""
    found: list[Fact] = []
    # A promotion's copies keep the time when they were said, which is before they were global.
    later = claims.promotions_after(db, at)
    for fold in claims.all_folds(db):
        if view.everything or fold.project_id in (GLOBAL, view.project_id):
            held = (c for c in claims.of_fold(db, fold) if c.action not in later)
            said = [c for c in held if c.said_at <= at or c.act is Act.UNDO]
            forgotten = {f.id for f in facts.of_fold(db, fold) if f.status is Status.FORGOTTEN}
            then = resolve(said, settings.predicates, settings.retention, at)
            found += [f for f in then if f.id not in forgotten or f.status is Status.FORGOTTEN]
    shown = facts.visible_among(db, view, found)
    return sorted(shown, key=lambda fact: (-fact.last_said, fact.id))
