"""Distills stored messages again."""

from collections.abc import Iterable
from dataclasses import replace

from claude_memory.pipeline import index
from claude_memory.pipeline.distill.claims import identity_of, local_claims
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import By, Claim
from claude_memory.store import claims, messages
from claude_memory.store.pauses import all_pauses


def redistill(work: UnitOfWork, session_ids: Iterable[str]) -> None:
    """Replace the local distiller's claims. Those that come out the same are left alone."""
    db, now = work.db, work.now
    pauses = all_pauses(db)
    for session_id in session_ids:
        local = index.distilled_locally(claims.of_sessions(db, [session_id]))
        # An import can bring a claim whose message has aged out here. Nothing would replace it.
        stored = messages.precedence(db, (claim.message_id or "" for claim in local))
        old = [claim for claim in local if claim.message_id in stored]
        learned = {claim.id: claim.learned_at for claim in old}
        # Redaction rewrites a claim and keeps its id, which its words then no longer give.
        ids = {_identity(claim): claim.id for claim in old}
        new = [
            replace(
                claim,
                id=(id := ids.get(_identity(claim), claim.id)),
                learned_at=learned.get(id, now),
            )
            for claim in local_claims(messages.of_session(db, session_id), {}, now, pauses)
        ]
        same = set(old) & set(new)
        work.remove_claims([claim for claim in old if claim not in same])
        work.add_claims([claim for claim in new if claim not in same])


def _identity(claim: Claim) -> tuple[str | None, ...]:
    evidence = claim.session_id if claim.by is By.OBSERVED else claim.message_id
    return evidence, *identity_of(claim.statement)
