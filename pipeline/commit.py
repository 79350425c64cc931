"""The commit stage, the only one that writes: stores distilled chunks, resolves and indexes."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

from claude_memory.pipeline import index, revisions, work_records
from claude_memory.pipeline.distill.chunks import DistilledChunk
from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.pipeline.redact.chunks import RedactedChunk
from claude_memory.pipeline.tombstone_filter import TombstoneFilter
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.identity import ensure_parts
from claude_memory.records import times
from claude_memory.records.claims import Claim
from claude_memory.records.copying import in_project
from claude_memory.records.messages import Message
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import HOUR, MINUTE
from claude_memory.records.transcripts import Stage
from claude_memory.settings import Settings
from claude_memory.store import claims, clues, cursors, failures, messages, provenance
from claude_memory.store.connection import Db

R = TypeVar("R", Message, Claim)

MAX_CLUES_PER_ARRIVAL = 5
"""Projects are joined before a batch is stored, unless that costs more than moving it later."""
CURSOR_MOVED = FileError(ErrorKind.STORE, "a cursor moved while its file was read")


@dataclass(frozen=True, slots=True)
class CommitContext:
    """What a commit needs to know from outside the database."""

    settings: Settings
    gone_paths: Container[str]
    """Found beforehand, because a transaction must not wait for a user's folder."""
    catch_up: bool
    """Also resolve what was said over an hour ago, which a backfill postpones."""


def commit(
    db: Db, chunks: Sequence[DistilledChunk], context: CommitContext
) -> list[int | FileError]:
    """Store chunks along with their cursors. Returns each one's number of new messages.

    A chunk whose file's cursor is no longer where the chunk began is refused.
    """
    with UnitOfWork(db, context.settings, times.now()) as work:
        accepted = [_advance_cursor(work, chunk) for chunk in chunks]
        kept = [chunk for chunk, is_accepted in zip(chunks, accepted, strict=True) if is_accepted]
        # The clock may have been put right while the service ran. A small step back is harmless.
        work.redate_future(work.now, tolerance=MINUTE)
        counts = iter(_store(work, kept, context.gone_paths))
        if context.catch_up:
            work.catch_up()
    return [next(counts) if is_accepted else CURSOR_MOVED for is_accepted in accepted]


def dry_run(db: Db, chunk: DistilledChunk, context: CommitContext) -> None:
    """Raise what storing the chunk's records would raise, and roll back."""
    with UnitOfWork(db, context.settings, times.now()) as work:
        _store(work, [chunk], context.gone_paths)
    db.rollback()


def with_messages(chunk: DistilledChunk, kept: Sequence[Message]) -> DistilledChunk:
    """The chunk with only these messages and their claims."""
    ids = {message.id for message in kept}
    own = [claim for claim in chunk.claims if claim.message_id in ids]
    return replace(chunk, redacted=replace(chunk.redacted, messages=kept), claims=own, words={})


def _advance_cursor(work: UnitOfWork, chunk: DistilledChunk) -> bool:
    db, redacted, path = work.db, chunk.redacted, chunk.redacted.cursor.path
    if redacted.incomplete:
        return True
    if not cursors.advance(db, redacted.start, redacted.cursor, work.now, redacted.delegated):
        return False
    # Reading a file from its start replaces all that failed in it before.
    failures.remove(db, path, None if redacted.from_start else Stage.READ)
    failures.add(db, path, list(chunk.failures))
    return True


def _store(work: UnitOfWork, chunks: Sequence[DistilledChunk], gone: Container[str]) -> list[int]:
    db, redacted = work.db, [chunk.redacted for chunk in chunks]
    work.keep_out([id for chunk in redacted for id in chunk.paused_ids])
    work.keep_out(_copies_of_paused(db, redacted))
    arrivals: list[Message] = []
    offered: list[Claim] = []
    for chunk, project_ids in zip(chunks, _project_ids(db, redacted, gone), strict=True):
        arrivals += _in_projects(chunk.redacted.messages, project_ids)
        offered += _in_projects(chunk.claims, project_ids)
        shown = chunk.redacted.clues
        clues.add(db, (clue._replace(project_id=project_ids[clue.project_id]) for clue in shown))
    provenance.fill_in(db, arrivals)
    if clues.count(db) < MAX_CLUES_PER_ARRIVAL * len(arrivals):
        work.regroup_projects(postpone=True)
    withheld_from = {id for chunk in redacted for id in chunk.withheld_from}
    arrivals = work_records.admitted(db, arrivals, withheld_from)
    arrivals = work_records.completed(db, arrivals)
    work_records.restore_subjects(db, arrivals)
    words = dict(chain.from_iterable(chunk.words.items() for chunk in chunks))
    sessions = {message.id: message.session_id for message in work.add_messages(arrivals, words)}
    wanted = sessions | _undistilled(db, {c.message_id or "" for c in offered} - sessions.keys())
    fresh = [claim for claim in offered if wanted.get(claim.message_id or "") == claim.session_id]
    work.add_claims([claim for claim in fresh if claim.said_at > work.now - HOUR])
    work.add_claims([claim for claim in fresh if claim.said_at <= work.now - HOUR], postpone=True)
    revisions.revise_texts(work, arrivals, {id for chunk in redacted for id in chunk.revised_ids})
    authors = {id: via for chunk in redacted for id, via in chunk.authors.items()}
    revisions.correct_authors(work, (m for m in arrivals if m.id not in sessions), authors)
    for each in redacted:
        work.add_rewinds(each.rewinds, dict(each.redated))
    index.withhold_titles(db, withheld_from)
    messages.set_titles(db, [title for chunk in redacted for title in chunk.titles])
    return [sum(sessions.pop(m.id, None) is not None for m in c.messages) for c in redacted]


def _project_ids(
    db: Db, chunks: Sequence[RedactedChunk], gone: Container[str]
) -> list[dict[int, int]]:
    """For each chunk, the project id for each provisional one. New projects are created."""
    locations = {folder: found for chunk in chunks for folder, found in chunk.locations.items()}
    parts = ensure_parts(db, locations, gone.__contains__)
    return [
        {GLOBAL: GLOBAL} | {n: parts[folder].id for folder, n in c.provisional_ids.items()}
        for c in chunks
    ]


def _in_projects(records: Sequence[R], project_ids: Mapping[int, int]) -> list[R]:
    return [in_project(record, project_ids[record.project_id]) for record in records]


def _copies_of_paused(db: Db, chunks: Sequence[RedactedChunk]) -> list[str]:
    """The ids of the messages with no time that repeat what a pause kept out."""
    copy_ids = {id: copy_id for chunk in chunks for id, copy_id in chunk.copy_ids.items()}
    paused = TombstoneFilter(db, copy_ids.values()).aged if copy_ids else set()
    return [id for id, copy_id in copy_ids.items() if copy_id in paused]


def _undistilled(db: Db, message_ids: set[str]) -> dict[str, str]:
    """The session of each that is stored without claims, as when distilling it failed."""
    distilled = {c.message_id for c in index.distilled_locally(claims.of_messages(db, message_ids))}
    return {m.id: m.session_id for m in messages.by_ids(db, message_ids - distilled)}
