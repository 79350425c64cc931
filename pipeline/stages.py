"""What each stage does to a batch. `capture` joins them with streams."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from claude_memory.pipeline import index
from claude_memory.pipeline.backlog import Job
from claude_memory.pipeline.claiming import local_claims
from claude_memory.pipeline.places import locate
from claude_memory.pipeline.redact.admit import Evidence, Gate, admit
from claude_memory.records.claims import Claim
from claude_memory.records.evidence import Pause, Place
from claude_memory.records.reading import Cursor, Reading
from claude_memory.records.times import HOUR, Millis
from claude_memory.settings import Settings
from claude_memory.store import cursors, messages
from claude_memory.store.connection import Db, StoreError


@dataclass(slots=True)
class Part:
    """One stretch of one file, on its way through the stages."""

    job: Job
    start: Cursor | None
    reading: Reading | None = None
    evidence: Evidence | None = None
    claims: list[Claim] = field(default_factory=list)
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


def read(jobs: Sequence[Job]) -> Batch:
    batch = [Part(job, job.cursor) for job in jobs]
    for part in batch:
        job = part.job
        with failing(job):
            job.readings = job.readings or job.source.read(job.path, job.cursor)
            if not job.error:
                part.reading = next(job.readings)
                job.cursor = part.reading.cursor
                part.last = job.cursor.signature is not None
        if part.last and job.readings:
            job.readings.close()
    return batch


def places_in(batch: Batch) -> dict[str, Place]:
    hints: dict[str, str | None] = {}
    for reading in (part.reading for part in batch if part.reading):
        for entry in (*reading.entries, *reading.cursor.pending.values()):
            hints[entry.folder] = hints.get(entry.folder) or entry.origin
    return {folder: locate(folder, origin) for folder, origin in hints.items()}


def redact(batch: Batch, gate: Gate) -> None:
    for part in batch:
        if part.reading:
            with failing(part.job):
                part.evidence = admit(part.reading, gate)
            part.reading.entries.clear()


def recall_replies(db: Db, batch: Batch) -> None:
    """A file that is taken up in the middle needs what the assistant had last said."""
    for part in batch:
        if part.evidence and part.job.resumed:
            for m in part.evidence.messages:
                if m.session_id not in part.job.replies:
                    part.job.replies[m.session_id] = messages.reply_before(db, m.session_id, m.at)


def distill(batch: Batch, now: Millis, pauses: Sequence[Pause]) -> None:
    for part in batch:
        if part.evidence:
            evidence, part.evidence = part.evidence, None
            with failing(part.job):
                part.claims = local_claims(evidence.messages, part.job.replies, now, pauses)
                part.evidence = evidence


def commit(
    db: Db, batch: Batch, settings: Settings, now: Millis, *, settle: bool
) -> list[tuple[Part, int]]:
    """Store a batch along with its cursors. Returns each stored part and its new messages.

    What was said long ago becomes facts with the next commit that is told to `settle`.
    """
    index.refold_if_rules_changed(db, settings, now)
    parts: list[tuple[Part, Evidence]] = []
    for part in batch:
        if part.evidence is None:
            continue
        if cursors.advance(db, part.start, part.evidence.cursor, now, part.evidence.delegated):
            parts.append((part, part.evidence))
        else:
            part.job.error = part.job.error or StoreError("a cursor moved while its file was read")

    new, folds = index.store_messages(db, [m for _, found in parts for m in found.messages])
    sessions = {message.id: message.session_id for message in new}
    fresh = [
        claim
        for part, _ in parts
        for claim in part.claims
        if sessions.get(claim.message_id or "") == claim.session_id
    ]
    folds |= index.store_claims(db, [claim for claim in fresh if claim.said_at > now - HOUR])
    of_history = index.store_claims(db, [claim for claim in fresh if claim.said_at <= now - HOUR])
    folds |= index.store_rewinds(db, [rewind for _, found in parts for rewind in found.rewinds])
    index.withhold_titles(db, {id for _, found in parts for id in found.withheld_from})
    index.keep_out(db, [id for _, found in parts for id in found.unheard])
    messages.set_titles(db, [title for _, found in parts for title in found.titles])
    index.refold(db, folds, settings, now)
    index.postpone(db, of_history - folds)
    if settle:
        index.refold_postponed(db, settings, now)
    return [
        (part, sum(sessions.pop(m.id, None) is not None for m in found.messages))
        for part, found in parts
    ]
