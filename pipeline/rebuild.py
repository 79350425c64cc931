"""Distills stored messages again."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from claude_memory.log import Event, describe_bug, log
from claude_memory.pipeline import index
from claude_memory.pipeline.distill.agreements import AGREEMENT_OPENINGS
from claude_memory.pipeline.distill.claims import identity_of, local_claims
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import Act, By, Claim, Origin
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.store import claims, messages
from claude_memory.store.pauses import all_pauses


def redistill(work: UnitOfWork, session_ids: Iterable[str], *, keep_on_bug: bool = False) -> None:
    """Replace the local distiller's claims. Those that come out the same are left alone.

    So is one that a person has corrected or approved, if today's rules would not find it.
    A message that the distiller fails on is logged, and loses its claims unless `keep_on_bug`.
    After a purge it must lose them, since they may come from a purged reply.
    """
    db, now = work.db, work.now
    pauses = all_pauses(db)
    for session_id in session_ids:
        local = index.distilled_locally(claims.of_sessions(db, [session_id]))
        held = claims.of_messages(db, {claim.message_id for claim in local if claim.message_id})
        # An import can bring a claim whose message has aged out here. Nothing would replace it.
        stored = messages.precedence(db, (claim.message_id or "" for claim in local))
        old = [claim for claim in local if claim.message_id in stored]
        learned = {claim.id: claim.learned_at for claim in old}
        # Redaction rewrites a claim and keeps its id, which its words then no longer give.
        ids = {_identity(claim): claim.id for claim in old}
        found, failed = _distill(messages.of_session(db, session_id), now, pauses)
        new: dict[str, Claim] = {}
        for claim in found:
            id = ids.get(_identity(claim), claim.id)
            new.setdefault(id, replace(claim, id=id, learned_at=learned.get(id, now)))
        kept = {c for c in old if new.get(c.id) == c or (keep_on_bug and c.message_id in failed)}
        kept.update(c for c in _corrected(old, held) if _would_be_lost(c, new, keep_on_bug))
        work.remove_claims([claim for claim in old if claim not in kept])
        work.add_claims([claim for claim in new.values() if claim not in kept])


def _corrected(old: Iterable[Claim], held: Iterable[Claim]) -> list[Claim]:
    """The claims that a correction among `held` quotes. A model's is no reason to keep one."""
    corrections = (c for c in held if c.act is not Act.STATE and c.origin is not Origin.MODEL)
    quoted = {(c.message_id, c.statement.quote) for c in corrections}
    return [claim for claim in old if (claim.message_id, claim.statement.quote) in quoted]


def _would_be_lost(claim: Claim, new: Mapping[str, Claim], replies_stand: bool) -> bool:
    """Whether a claim's own turn supports it, and no new claim takes its place."""
    said = claim.statement
    quotes = (c.statement.quote for c in new.values() if c.message_id == claim.message_id)
    is_replaced = claim.id in new or said.quote in quotes
    return not is_replaced and (replies_stand or not said.text.startswith(AGREEMENT_OPENINGS))


def _distill(
    session: Iterable[Message], now: Millis, pauses: Sequence[Pause]
) -> tuple[list[Claim], set[str]]:
    """The claims of a session, and the ids of the messages that the distiller failed on."""
    found, failed = [], set()
    replies: dict[str, Message | None] = {}
    for message in session:
        try:
            found += local_claims([message], replies, now, pauses)
        except Exception as error:
            failed.add(message.id)
            log(Event.OPERATION_FAILED, logging.ERROR, cause=describe_bug(error))
    return found, failed


def _identity(claim: Claim) -> tuple[str | None, ...]:
    evidence = claim.session_id if claim.by is By.OBSERVED else claim.message_id
    return evidence, *identity_of(claim.statement)
