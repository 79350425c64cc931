"""What each stage does to a batch. `capture` joins them with streams."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from claude_memory.errors import UserError
from claude_memory.log import describe_bug
from claude_memory.pipeline import index
from claude_memory.pipeline.backlog import Job
from claude_memory.pipeline.distill.claims import local_claims
from claude_memory.pipeline.future_times import redate_reading
from claude_memory.pipeline.redact.entries import AdmissionPolicy, Evidence, admit
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records import times
from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.records.projects import RepoLocation
from claude_memory.records.times import HOUR, MINUTE, Millis
from claude_memory.records.tombstones import Pause
from claude_memory.records.transcripts import Chunk, Cursor, Failure, Stage
from claude_memory.settings import Settings
from claude_memory.store import claims, cursors, failures, messages
from claude_memory.store.connection import Db, StoreError


@dataclass(slots=True)
class Part:
    """One stretch of one file, on its way through the stages."""

    job: Job
    start: Cursor | None
    reading: Chunk | None = None
    places: dict[str, RepoLocation | None] = field(default_factory=dict)
    """Of each folder that a session started in. None where it is excluded."""
    evidence: Evidence | None = None
    claims: list[Claim] = field(default_factory=list)
    redated: dict[Millis, Millis] = field(default_factory=dict)
    """The new time for each in the reading that lay in the future."""
    last: bool = True


Batch = list[Part]


@contextmanager
def failing(*jobs: Job) -> Iterator[None]:
    """A failure ends the jobs that it touches, and no others. They report it when they finish."""
    try:
        yield
    except Exception as error:
        for job in jobs:
            job.error = job.error or error


@contextmanager
def skipping(reading: Chunk, stage: Stage) -> Iterator[None]:
    """A bug costs what the block handles, and is noted. A full disk or the like is passed on."""
    try:
        yield
    except (OSError, UserError):
        raise
    except Exception as error:
        reading.failures.append(Failure(stage, describe_bug(error)))


def read(jobs: Sequence[Job]) -> Batch:
    batch = [Part(job, job.cursor) for job in jobs]
    for part in batch:
        job = part.job
        with failing(job):
            job.readings = job.readings or job.source.read(job.path, job.cursor)
            if not job.error:
                part.reading = next(job.readings)
                part.redated = redate_reading(part.reading, job.signature, times.now())
                job.cursor = part.reading.cursor
                part.last = job.cursor.signature is not None
        if part.last and job.readings:
            job.readings.close()
    return batch


def redact(batch: Batch, gate: AdmissionPolicy) -> None:
    for part in batch:
        if part.reading:
            with failing(part.job):
                try:
                    part.evidence = admit(part.reading, gate)
                except Exception:
                    part.evidence = admit(_redactable(part.reading, gate), gate)
            part.reading.entries.clear()


def _redactable(reading: Chunk, gate: AdmissionPolicy) -> Chunk:
    """The reading without the entries, pending calls and titles that `admit` fails on."""
    cursor = replace(reading.cursor, pending={})
    empty = replace(reading, cursor=cursor, entries=[], titles=[])

    def passes(alone: Chunk) -> bool:
        with skipping(reading, Stage.REDACT):
            admit(alone, gate)
            return True
        return False

    pending = {
        key: call
        for key, call in reading.cursor.pending.items()
        if passes(replace(empty, cursor=replace(cursor, pending={key: call})))
    }
    return replace(
        reading,
        cursor=replace(cursor, pending=pending),
        entries=[entry for entry in reading.entries if passes(replace(empty, entries=[entry]))],
        titles=[title for title in reading.titles if passes(replace(empty, titles=[title]))],
    )


def recall_replies(db: Db, batch: Batch) -> None:
    """A file that is taken up in the middle needs what the assistant had last said."""
    for part in batch:
        if part.evidence and part.job.resumed:
            for m in part.evidence.messages:
                if m.session_id not in part.job.replies:
                    part.job.replies[m.session_id] = messages.reply_before(db, m.session_id, m.at)


def distill(batch: Batch, now: Millis, pauses: Sequence[Pause]) -> None:
    for part in batch:
        if part.reading and part.evidence:
            for message in part.evidence.messages:
                with skipping(part.reading, Stage.DISTILL):
                    part.claims += local_claims([message], part.job.replies, now, pauses)


def try_storing(db: Db, message: Message, its_claims: Sequence[Claim]) -> None:
    """A dry run: raises what storing the message would, and rolls back."""
    index.store_messages(db, [message])
    index.store_claims(db, its_claims)
    db.rollback()


def commit(
    db: Db, batch: Batch, settings: Settings, now: Millis, *, refold_all: bool
) -> list[tuple[Part, int]]:
    """Store a batch along with its cursors. Returns each stored part and its new messages.

    What was said long ago becomes facts with the next commit that is told to `refold_all`.
    """
    parts: list[tuple[Part, Evidence]] = []
    for part in batch:
        if part.evidence is None:
            continue
        if cursors.advance(db, part.start, part.evidence.cursor, now, part.evidence.delegated):
            parts.append((part, part.evidence))
            _store_failures(db, part)
        else:
            part.job.error = part.job.error or StoreError("a cursor moved while its file was read")

    with UnitOfWork(db, settings, now) as work:
        # The clock may have been put right while the service ran. A small step back is harmless.
        work.redate_future(times.now(), tolerance=MINUTE)
        work.keep_out([id for _, found in parts for id in found.unheard])
        new = work.add_messages([m for _, found in parts for m in found.messages])
        sessions = {message.id: message.session_id for message in new}
        offered = [claim for part, _ in parts for claim in part.claims]
        unseen = {c.message_id or "" for c in offered} - sessions.keys()
        wanted = sessions | _undistilled(db, unseen)
        fresh = [c for c in offered if wanted.get(c.message_id or "") == c.session_id]
        work.add_claims([claim for claim in fresh if claim.said_at > now - HOUR])
        work.add_claims([claim for claim in fresh if claim.said_at <= now - HOUR], postpone=True)
        for part, found in parts:
            work.add_rewinds(found.rewinds, part.redated)
        index.withhold_titles(db, {id for _, found in parts for id in found.withheld_from})
        messages.set_titles(db, [title for _, found in parts for title in found.titles])
        if refold_all:
            work.catch_up()
    return [
        (part, sum(sessions.pop(m.id, None) is not None for m in found.messages))
        for part, found in parts
    ]


def _store_failures(db: Db, part: Part) -> None:
    """Reading a file from its start replaces all that failed in it before."""
    assert part.reading
    failures.remove(db, part.job.path, None if part.reading.from_start else Stage.READ)
    failures.add(db, part.job.path, part.reading.failures)


def _undistilled(db: Db, message_ids: set[str]) -> dict[str, str]:
    """The session of each that is stored without claims, as when distilling it failed."""
    distilled = {c.message_id for c in index.distilled_locally(claims.of_messages(db, message_ids))}
    return {m.id: m.session_id for m in messages.by_ids(db, message_ids - distilled)}
