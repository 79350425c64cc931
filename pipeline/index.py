"""The index stage: stores messages and claims, less what tombstones keep out.

Use these functions through `UnitOfWork`, which resolves the folds that they return.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from claude_memory.pipeline.tombstone_filter import TombstoneFilter
from claude_memory.records.claims import Claim, Origin
from claude_memory.records.copying import in_project
from claude_memory.records.messages import Message, Rewind
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import (
    claims,
    cursors,
    future_times,
    messages,
    projects,
    provenance,
    state,
    tombstones,
)
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db
from claude_memory.store.tokenize import Words

R = TypeVar("R", Message, Claim)


def store_claims(db: Db, new: Sequence[Claim]) -> list[Claim]:
    """Add the claims that are new and not purged, and return them."""
    if not new:
        return []
    named = [id for claim in new for id in (claim.id, claim.message_id) if id]
    purged = TombstoneFilter(db, named).purged
    kept = [c for c in new if c.id not in purged and c.message_id not in purged]
    first: dict[tuple[str, int, str], Claim] = {}
    for claim in _past_merges(db, kept):  # Each run of a command repeats its session's claim.
        first.setdefault((claim.id, claim.project_id, claim.action), claim)
    return claims.add(db, first.values())


def store_messages(
    db: Db, arrivals: Sequence[Message], words: Words
) -> tuple[list[Message], set[Fold]]:
    """Add the messages that are new and not erased. Returns them, and the changed folds.

    Of two copies of a message the original wins, so the order of reading does not matter.
    """
    best: dict[str, Message] = {}
    for message in _not_erased(db, arrivals):
        held = best.get(message.id)
        if held is None or (message.replayed, message.at) < (held.replayed, held.at):
            best[message.id] = message
    displaced = []
    for id, stored in messages.precedence(db, best).items():
        original = best[id]
        if (original.replayed, original.at) < stored and not original.time_guessed:
            displaced.append(id)
        else:
            del best[id]
    folds: set[Fold] = set()
    if displaced:
        messages.delete(db, displaced)
        folds = claims.remove(db, distilled_locally(claims.of_messages(db, displaced)))
    new = _past_merges(db, list(best.values()))
    messages.insert(db, new, words)
    return new, folds


def store_rewinds(
    db: Db, rewinds: Sequence[Rewind], redated: dict[Millis, Millis] | None = None
) -> set[Fold]:
    """`redated` has a new time for each that lies in the future. Returns the changed folds."""
    if not rewinds:
        return set()
    messages.add_rewinds(db, future_times.rewinds_as_first_seen(db, rewinds, redated or {}))
    return set(map(claims.fold_of, claims.of_sessions(db, {r.session_id for r in rewinds})))


def withhold_titles(db: Db, session_ids: Iterable[str]) -> None:
    tombstones.add(db, (Tombstone(TombstoneKind.TITLE, id, 0) for id in session_ids))


def keep_out(db: Db, message_ids: Sequence[str]) -> set[Fold]:
    """Keep out every copy of what was said in a pause. Returns the changed folds.

    A fork's copy that was read before its original is deleted.
    """
    if not message_ids:
        return set()
    stored = messages.by_ids(db, message_ids)
    unstored = set(message_ids) - {m.id for m in stored if not m.replayed}
    tombstones.add(db, (Tombstone(TombstoneKind.AGED, id, 0) for id in unstored))
    if not (copies := {m.id: m.session_id for m in stored if m.replayed}):
        return set()
    withhold_titles(db, copies.values())
    messages.delete(db, copies)
    state.put(db, state.UNSCRUBBED, True)
    return claims.remove(db, claims.of_messages(db, copies))


def distilled_locally(found: Iterable[Claim]) -> list[Claim]:
    """The claims that distilling their messages again would give. A promoted copy is not one."""
    return [claim for claim in found if claim.origin is Origin.LOCAL and not claim.action]


def _past_merges(db: Db, records: list[R]) -> list[R]:
    """Move records of a merged project to the project that it joined, and note their origin."""
    merged = projects.merged(db)
    provenance.add(
        db, {(provenance.key_of(r), r.project_id) for r in records if r.project_id in merged}
    )
    return [in_project(r, merged[r.project_id]) if r.project_id in merged else r for r in records]


def _not_erased(db: Db, arrivals: Sequence[Message]) -> Sequence[Message]:
    if not (erased := TombstoneFilter(db, (m.id for m in arrivals))):
        return arrivals
    purged = {m.id: m.session_id for m in arrivals if m.id in erased.purged or erased.covers(m)}
    if purged:  # Reading them again has put their traces back into the cursors.
        cursors.forget_sessions(db, set(purged.values()))
    withhold_titles(db, {m.session_id for m in arrivals if m.replayed and m.id in erased.aged})
    return [m for m in arrivals if m.id not in purged and m.id not in erased.aged]
