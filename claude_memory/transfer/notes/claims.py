"""Keeps the claims of a notebook in step with its notes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from claude_memory.corrections.apply import undo_claim
from claude_memory.pipeline.distill.written import read_entry
from claude_memory.pipeline.tombstone_filter import TombstoneFilter
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.claims import Act, By, Claim, Origin, Scope, Trust, note_prefix
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import claims, facts, tombstones
from claude_memory.store.pauses import all_pauses
from claude_memory.transfer.notes.notebooks import Note

GONE = "The agent's note is gone."


def note_claim(agent: str, note: Note, project_id: int, now: Millis) -> Claim:
    """The id leaves out the file and its time, so a note stays the same when either changes."""
    id = derive_id("note", agent, note.home, note.entry.text)
    said = replace(
        read_entry(note.entry),
        quote=note_prefix(agent) + note.entry.text,
        scope=Scope.GLOBAL if project_id == GLOBAL else Scope.PROJECT,
    )
    return Claim(
        id=id,
        project_id=project_id,
        statement=said,
        by=By.AGENT,
        trust=Trust.AGENT,
        origin=Origin.NOTE,
        said_at=max(min(note.saved_at, now), 0),
        learned_at=now,
        action=_action(id, project_id, now),
    )


def update_notes(
    work: UnitOfWork, before: Iterable[str], current: Sequence[Claim], unseen_since: Millis | None
) -> None:
    """Store the current claims of a notebook, and end those of `before` that it has lost.

    A new note was written between `unseen_since`, if that is known, and its `said_at`.
    """
    wanted = {claim.id: claim for claim in current}
    held = {c.id: c for c in claims.by_ids(work.db, {*before, *wanted}) if _is_a_receipt(c)}
    ends = (c for c in claims.targeting(work.db, held) if c.origin is Origin.NOTE)
    retired = {c.target: c for c in claims.by_ids(work.db, (c.id for c in ends))}
    kept = held.keys() & wanted
    moved = [held.pop(id) for id in kept if held[id].project_id != wanted[id].project_id]
    restored = [retired[id] for id in retired.keys() & wanted]
    work.add_claims([undo_claim(claim.action, work.now) for claim in (*moved, *restored)])
    _end(work, {id: held[id] for id in held.keys() - wanted - retired.keys()})
    _add(work, [claim for id, claim in wanted.items() if id not in held], unseen_since)


def _is_a_receipt(claim: Claim) -> bool:
    """A promotion's global copy has the note's id too, but is the user's."""
    return claim.project_id != GLOBAL or claim.action == _action(claim.id, GLOBAL, claim.learned_at)


def _action(id: str, project_id: int, learned_at: Millis) -> str:
    """Each note has an action of its own, so that it alone can be undone."""
    return derive_id(id, project_id, learned_at)


def _add(work: UnitOfWork, new: Sequence[Claim], unseen_since: Millis | None) -> None:
    """What a pause or a purge covers gets a tombstone, or the file's next save would let it in."""
    erased, pauses = TombstoneFilter(work.db, (c.id for c in new)), all_pauses(work.db)

    def is_withheld(claim: Claim) -> bool:
        earliest = min(unseen_since or claim.said_at, claim.said_at)
        return erased.covers(claim) or any(p.overlaps(earliest, claim.said_at) for p in pauses)

    withheld = erased.aged | {claim.id for claim in new if is_withheld(claim)}
    tombstones.add(work.db, (Tombstone(TombstoneKind.AGED, id, 0) for id in withheld))
    work.add_claims([claim for claim in new if claim.id not in withheld])


def _end(work: UnitOfWork, gone: Mapping[str, Claim]) -> None:
    """Retire each note's fact. One that others have stated too only loses that receipt."""
    endings = []
    for claim in gone.values():
        fact = work.read(facts.find, claim.id)
        receipts = claims.by_ids(work.db, fact.claim_ids if fact else ())
        if any(c.act is Act.STATE and c.id not in gone for c in receipts):
            endings.append(undo_claim(claim.action, work.now))
        else:
            endings.append(_retirement(claim, work.now))
    work.add_claims(endings)


def _retirement(note: Claim, now: Millis) -> Claim:
    id = derive_id(note.id, Act.RETIRE, now)
    said = replace(note.statement, reason=GONE)
    return replace(
        note,
        id=id,
        action=id,
        act=Act.RETIRE,
        target=note.id,
        statement=said,
        said_at=now,
        learned_at=now,
    )
