"""Distills stored messages again."""

from collections.abc import Iterable
from dataclasses import replace

from claude_memory.pipeline import index
from claude_memory.pipeline.claiming import local_claims
from claude_memory.records.times import Millis
from claude_memory.store import claims, messages, tombstones
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db


def redistill(db: Db, session_ids: Iterable[str], now: Millis) -> set[Fold]:
    """Replace the local distiller's claims. Returns the folds to `refold`."""
    folds: set[Fold] = set()
    pauses = tombstones.pauses(db)
    for session_id in session_ids:
        local = index.distilled_locally(claims.of_sessions(db, [session_id]))
        # An import can bring a claim whose message has aged out here. Nothing would replace it.
        stored = messages.precedence(db, (claim.message_id or "" for claim in local))
        old = [claim for claim in local if claim.message_id in stored]
        learned = {claim.id: claim.learned_at for claim in old}
        new = [
            replace(claim, learned_at=learned.get(claim.id, now))
            for claim in local_claims(messages.of_session(db, session_id), {}, now, pauses)
        ]
        folds |= claims.remove(db, old) | index.store_claims(db, new)
    return folds
