"""What waits for a person's review: proposed or outdated facts, and agents' requests."""

from claude_memory.contracts.corrections import CorrectionRequest
from claude_memory.corrections.apply import obstacle_to, target_of
from claude_memory.recall.serialize import facts_json
from claude_memory.records.claims import Act
from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.times import to_iso
from claude_memory.store import claims, facts
from claude_memory.store.connection import Db

RECEIPTS_SHOWN = 3


def proposals_in(db: Db, view: View) -> list[Fact]:
    """The facts that wait for review: those that may be outdated, then the likeliest proposals."""
    proposed = facts.visible(db, view, [Status.PROPOSED])
    return facts.outdated(db, view) + sorted(proposed, key=lambda fact: -fact.statement.confidence)


def requests_in(db: Db, view: View) -> list[CorrectionRequest]:
    asked = (
        c
        for c in claims.waiting(db)
        if view.everything or c.project_id in (GLOBAL, view.project_id)
    )
    return [
        {
            "action": claim.action,
            "kind": "resolve" if claim.act is Act.SETTLE else claim.act.value,
            "fact": facts_json(db, [fact], RECEIPTS_SHOWN)[0],
            "at": to_iso(claim.said_at),
        }
        for claim in asked
        if (fact := target_of(db, claim)) and not obstacle_to(db, claim.act, fact)
    ]
