"""Deletes what tombstones cover, and all that came from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.resolve.detached import detach, is_detached
from claude_memory.pipeline.tombstone_filter import ProjectPurges, surviving_corrections
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import Act, Claim, Origin
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import (
    claims,
    cursors,
    messages,
    provenance,
    record_kinds,
    tombstones,
)
from claude_memory.store.connection import Db


@dataclass(frozen=True, slots=True)
class PurgeSet:
    """All that some tombstones cover in the store."""

    message_ids: list[str]
    session_ids: set[str]
    """The sessions that lose a message."""
    claims: list[Claim]


def covered_by(db: Db, stones: Sequence[Tombstone]) -> PurgeSet:
    """Find what these tombstones would erase, and change nothing."""

    def named(kind: TombstoneKind) -> dict[str, int]:
        return {stone.id: stone.at for stone in stones if stone.kind is kind}

    message_ids = list(messages.precedence(db, named(TombstoneKind.MESSAGE)))
    doomed = claims.with_ids(db, named(TombstoneKind.CLAIM))
    for session_id, until in named(TombstoneKind.SESSION).items():
        message_ids += messages.message_ids(db, session_id, until)
        said = claims.of_sessions(db, [session_id])
        doomed += [c for c in said if c.said_at <= until and not is_detached(c)]
    purges = ProjectPurges(db, named(TombstoneKind.PROJECT))
    for project_id, times in purges.by_holder.items():
        if (latest := max(times)) >= 0:
            held = provenance.message_times(db, project_id, latest)
            message_ids += [id for id, at in held if at <= purges.until(project_id, id)]
            doomed += [
                c
                for c in claims.of_project(db, project_id)
                if c.said_at <= purges.until(project_id, provenance.key_of(c))
            ]
    session_ids = messages.sessions_of(db, message_ids)
    message_ids += messages.written_by_model(db, session_ids)
    # An import can bring a claim whose message has aged out here.
    doomed += claims.of_messages(db, [*message_ids, *named(TombstoneKind.MESSAGE)])
    # A correction repeats the statement that it corrects, and a promotion copies it.
    quotes = {c.statement.quote for c in doomed if c.message_id is None and c.act is Act.STATE}
    promotions = {c.action for c in doomed if c.act is Act.PROMOTE}
    repeats = (c for c in claims.quoting(db, quotes) if not c.message_id)
    doomed += [c for c in repeats if c.act is not Act.STATE or c.action in promotions]
    doomed += _built_on(db, doomed)
    doomed += claims.with_ids(db, (claim.id for claim in doomed))
    return PurgeSet(list(dict.fromkeys(message_ids)), session_ids, list(dict.fromkeys(doomed)))


def _built_on(db: Db, doomed: Sequence[Claim]) -> list[Claim]:
    """A model's repeats, edits and merges carry a sentence that it wrote from the purged words."""
    found: dict[Claim, None] = {}
    sources = list(doomed)
    while sources := [
        c for c in sources if c.act is Act.EDIT or (c.act, c.target) == (Act.STATE, "")
    ]:
        sources = [claim for claim in claims.built_on(db, sources) if claim not in found]
        found |= dict.fromkeys(sources)
    return list(found)


def apply_tombstones(work: UnitOfWork, stones: Sequence[Tombstone]) -> PurgeSet:
    """Store tombstones, delete what they cover, and return that.

    Purge, import and restore all erase through this function.
    """
    doomed = covered_by(work.db, stones)
    erase(work, stones, doomed)
    return doomed


def erase(work: UnitOfWork, stones: Sequence[Tombstone], doomed: PurgeSet) -> None:
    """`apply_tombstones`, for a caller that has already called `covered_by`."""
    db = work.db
    at = max((stone.at for stone in stones), default=0)
    # A fork's copy of a message has another session, so each message gets a tombstone too.
    buried = {(stone.kind, stone.id) for stone in stones}
    each = [(TombstoneKind.MESSAGE, id) for id in doomed.message_ids]
    gone = set(doomed.message_ids)
    each += [
        (TombstoneKind.CLAIM, c.id)
        for c in doomed.claims
        if (not c.message_id or (c.origin is Origin.MODEL and c.message_id not in gone))
        and not detach(c)
    ]
    tombstones.add(db, [*stones, *(Tombstone(*one, at) for one in each if one not in buried)])
    cursors.forget_sessions(db, doomed.session_ids)
    record_kinds.purge_messages(db, doomed.message_ids)
    work.remove_claims(doomed.claims)
    work.add_claims(surviving_corrections(db, doomed.claims))
    if doomed.message_ids or doomed.claims:
        work.mark_erased(doomed.claims)
    # "Yes, do that" took its fact from the reply before it, which may be gone now.
    redistill(work, doomed.session_ids)
