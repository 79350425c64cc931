"""`Capture`, which runs the pipeline's stages as tasks joined by bounded streams."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

import anyio
from anyio.abc import TaskStatus
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from claude_memory.capture.backlog import Backlog, Batch, Job, Part
from claude_memory.capture.failures import retry_after_upgrade
from claude_memory.capture.locate import LocatedChunk, locate_batch
from claude_memory.capture.opening import ready_to_read
from claude_memory.capture.writer import BatchWriter
from claude_memory.log import Event, Problems, log
from claude_memory.pipeline import refold
from claude_memory.pipeline.distill.chunks import DistilledChunk, distill_chunk
from claude_memory.pipeline.distill.claims import request_key
from claude_memory.pipeline.errors import ErrorKind, FileError, attempt
from claude_memory.pipeline.read import RawChunk, ReadRequest, read
from claude_memory.pipeline.redact.chunks import AdmissionPolicy, RedactedChunk, redact_chunk
from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.projects.locator import Locator
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis, now
from claude_memory.records.transcripts import Failure, FileStat, Stage
from claude_memory.settings import Settings
from claude_memory.store import cursors, failures, messages, session_pauses
from claude_memory.store.connection import Db
from claude_memory.store.database import Database
from claude_memory.store.notes import request_before
from claude_memory.store.pauses import all_pauses
from claude_memory.watchers.discovery import RecentFiles, TranscriptFile

In = TypeVar("In")
Out = TypeVar("Out")

FILES_IN_BATCH = 200
BYTES_IN_BATCH = 16_000_000
STORE_PROBLEM = "store"


class Capture:
    """Reads the transcripts that it is offered, and stores them exactly once.

    Read, redact and distill run ahead of the writer, and keep nothing on disk: a crash in them
    loses only work. The commit stores a batch's projects, messages, claims and cursors in one
    transaction. After a crash before it, the files are read again from their old cursors. After a
    crash behind it, only the facts of a backfill can lag, until `refold_pending`.

    A bug costs only the message that met it, an error only its file, and a blocked folder delays
    only its own sessions. Each is reported. A file's chunks are committed in order.
    """

    def __init__(
        self, settings: Callable[[], Settings], database: Database, problems: Problems
    ) -> None:
        self._settings = settings
        self._database = database
        self._problems = problems
        # One at a time: threads that fight over the GIL only slow each other, and the writer.
        self._compute = partial(anyio.to_thread.run_sync, limiter=anyio.CapacityLimiter(1))
        self._backlog = Backlog()
        self._read_to_end: dict[str, FileStat | None] = {}
        self._recent = RecentFiles()
        self._unstored: dict[str, TranscriptFile] = {}
        self._locator = Locator(database, problems)
        self._held: dict[str, tuple[TranscriptFile, FileError]] = {}
        """Files that wait for access to themselves or to their project's folder."""
        self._writer = BatchWriter(settings, database, self._locator)

    @property
    def idle(self) -> bool:
        return not self._backlog

    @property
    def files_known(self) -> int:
        return len(self._read_to_end)

    def offer(self, files: Sequence[TranscriptFile], *, again: bool = False) -> list[Job]:
        """Queue those that have changed since they were read."""
        self._recent.note(files)
        return [
            self._backlog.offer(*found)
            for found in files
            if (found.path not in self._held or self._held[found.path][0] != found)
            and (again or self._read_to_end.get(found.path) != found.signature)
        ]

    def offer_recent(self) -> list[Job]:
        """macOS withholds events for a file that is still open, so the active ones are polled."""
        return self.offer(self._recent.changed())

    def retry_unstored(self) -> None:
        """Queue what the store refused, such as on a full disk."""
        unstored, self._unstored = self._unstored, {}
        self.offer(list(unstored.values()))

    async def retry_held(self) -> None:
        """Queue the held files that have become accessible."""
        await self._locator.recheck()
        closed = self._locator.inaccessible
        freed = [found for found, error in self._held.values() if error.detail not in closed]
        for found in freed:
            del self._held[found.path]
        self.offer(freed)

    def why_held(self, files: Sequence[TranscriptFile]) -> list[str]:
        return [self._held[file.path][1].message for file in files if file.path in self._held]

    async def refold_pending(self) -> None:
        """Bring the facts up to all that is stored, as after a backfill that was cut short."""
        if await self._database.read(refold.postponed):
            await self._database.write(in_unit, self._settings(), UnitOfWork.catch_up)
        if unresolved := await self._database.read(refold.unresolved):
            await self._database.write(
                in_unit, self._settings(), lambda w: w.invalidate(unresolved)
            )

    async def run(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        await self._database.become_writer()
        if await self._database.read(failures.load):
            await self._database.write(retry_after_upgrade)
        progress = await self._database.read(cursors.progress)
        self._read_to_end = {path: reached.signature for path, reached in progress.items()}
        del progress
        async with anyio.create_task_group() as tasks:
            send_located, located = anyio.create_memory_object_stream[Batch[LocatedChunk]]()
            send_redacted, redacted = anyio.create_memory_object_stream[Batch[RedactedChunk]]()
            send_distilled, distilled = anyio.create_memory_object_stream[Batch[DistilledChunk]]()
            tasks.start_soon(self._read, send_located)
            tasks.start_soon(_relay, located, self._redact, send_redacted)
            tasks.start_soon(_relay, redacted, self._distill, send_distilled)
            task_status.started()
            with distilled:
                async for batch in distilled:
                    await self._commit(batch)

    async def _read(self, out: MemoryObjectSendStream[Batch[LocatedChunk]]) -> None:
        async def pass_on(batch: Batch[LocatedChunk]) -> None:
            await out.send(batch)
            for part in batch:  # Only now, so that a file's next part cannot overtake this one.
                if not part.is_last:
                    self._backlog.requeue(part.job)

        async with out, anyio.create_task_group() as lookups:
            while True:
                jobs = await self._backlog.take(FILES_IN_BATCH, BYTES_IN_BATCH)
                jobs = await ready_to_read(jobs, self._locator, lookups, self._backlog.requeue)
                await self._start([job for job in jobs if job.chunks is None])
                exclude = self._settings().capture.exclude
                batch = await self._compute(_next_parts, jobs)
                await locate_batch(batch, self._locator, exclude, lookups, pass_on)
                del batch  # Unredacted text must not stay in memory while the service idles.

    async def _start(self, jobs: Sequence[Job]) -> None:
        try:
            stored = await self._database.read(cursors.load, [job.path for job in jobs])
        except Exception as error:
            for job in jobs:
                job.error = job.error or FileError.of(error, job.path)
            return
        for job in jobs:
            job.chunks = read(ReadRequest(job.source, job.path, job.stat, stored.get(job.path)))
            job.resumed = job.path in stored

    async def _redact(self, batch: Batch[LocatedChunk]) -> Batch[RedactedChunk]:
        exclude, pauses = self._settings().capture.exclude, await self._database.read(all_pauses)

        def redact(_: Job, chunk: LocatedChunk) -> RedactedChunk:
            parsed = chunk.raw.parsed
            ids = {e.session_id for e in (*parsed.entries, *parsed.cursor.pending.values())}
            own = {id: session_pauses.of_session(self._settings().data, id) for id in ids}
            return redact_chunk(chunk.raw, AdmissionPolicy(chunk.locations, exclude, pauses, own))

        return await self._compute(partial(_apply, redact, batch))

    async def _distill(self, batch: Batch[RedactedChunk]) -> Batch[DistilledChunk]:
        for job, chunk in _contents(batch):
            if job.resumed and (starts := _new_sessions(chunk, job)):
                job.replies |= await self._database.read(_replies_before, starts)
        pauses, learned_at = await self._database.read(all_pauses), now()

        def distill(job: Job, chunk: RedactedChunk) -> DistilledChunk:
            return distill_chunk(chunk, job.replies, pauses, learned_at)

        distilled: Batch[DistilledChunk] = await self._compute(partial(_apply, distill, batch))
        for job, result in _contents(distilled):
            job.replies = dict(result.replies)
        return distilled

    async def _commit(self, batch: Batch[DistilledChunk]) -> None:
        for part in batch:
            if isinstance(part.content, FileError):
                part.job.error = part.job.error or part.content
        ready = _contents(batch)
        is_last = len(self._backlog) == sum(part.is_last for part in batch)
        outcomes = await self._writer.write([chunk for _, chunk in ready], is_last=is_last)
        counts = []
        for (job, chunk), outcome in zip(ready, outcomes, strict=True):
            if isinstance(outcome, FileError):
                job.error = job.error or outcome
                continue
            counts.append(outcome)
            job.bytes_stored += chunk.redacted.size
            job.messages_stored += outcome
            if not chunk.redacted.incomplete:
                self._read_to_end[job.path] = chunk.redacted.cursor.signature
        if counts:
            self._problems.clear(STORE_PROBLEM)
        if any(counts):
            log(Event.BATCH_STORED, files=len(counts), messages=sum(counts))
        for part in batch:
            if part.is_last:
                await self._finish(part.job)

    async def _finish(self, job: Job) -> None:
        error, file = job.error or job.blocked, TranscriptFile(job.source, job.path, job.stat)
        self._held.pop(job.path, None)
        if error is None or error.kind is ErrorKind.GONE:
            self._problems.clear(job.path)
        elif error.kind is ErrorKind.STORE:
            self._problems.report(STORE_PROBLEM, f"capture is held up: {error.message}")
            self._unstored[job.path] = file
        elif error.kind is ErrorKind.NO_ACCESS:
            self._held[job.path] = file, error
        else:
            self._problems.report(job.path, error.message)
            if error.kind is not ErrorKind.IO:
                self._read_to_end[job.path] = job.stat
            if error.kind is ErrorKind.BUG:
                await self._record_bug(job.path, error)
        self._backlog.finish(job)

    async def _record_bug(self, path: str, bug: FileError) -> None:
        try:
            await self._database.write(failures.add, path, [Failure(Stage.READ, bug.detail)])
        except Exception as error:
            cause = FileError.of(error, path).message
            self._problems.report(STORE_PROBLEM, f"capture is held up: {cause}")


def _next_parts(jobs: Sequence[Job]) -> Batch[RawChunk]:
    parts: list[Part[RawChunk]] = []
    for job in jobs:
        content = job.error or next(job.chunks or iter(()))
        is_last = isinstance(content, FileError) or content.is_last
        if is_last and job.chunks:
            job.chunks.close()
        parts.append(Part(job, content, is_last))
    return parts


def _apply(stage: Callable[[Job, In], Out], batch: Batch[In]) -> Batch[Out]:
    """Run a stage on each part that has no error yet."""

    def result(job: Job, content: In | FileError) -> Out | FileError:
        return content if isinstance(content, FileError) else attempt(job.path, stage, job, content)

    return [Part(part.job, result(part.job, part.content), part.is_last) for part in batch]


def _contents(batch: Batch[In]) -> list[tuple[Job, In]]:
    return [(part.job, part.content) for part in batch if not isinstance(part.content, FileError)]


def _new_sessions(chunk: RedactedChunk, job: Job) -> dict[str, Millis]:
    """The time of the first message of each session that the job has not met before."""
    return {m.session_id: m.at for m in reversed(chunk.messages) if m.session_id not in job.replies}


def _replies_before(db: Db, starts: dict[str, Millis]) -> dict[str, Message | None]:
    replies = {session: messages.reply_before(db, session, at) for session, at in starts.items()}
    return replies | {request_key(s): request_before(db, s, at) for s, at in starts.items()}


async def _relay(
    batches: MemoryObjectReceiveStream[Batch[In]],
    stage: Callable[[Batch[In]], Awaitable[Batch[Out]]],
    out: MemoryObjectSendStream[Batch[Out]],
) -> None:
    with batches, out:
        async for batch in batches:
            try:
                result = await stage(batch)
            except Exception as error:
                result = [Part(p.job, FileError.of(error, p.job.path), p.is_last) for p in batch]
            del batch
            await out.send(result)
