"""`Capture`, which gives the transcripts to its lanes, and commits what those send back."""

import os
import sys
from collections.abc import Callable, Coroutine, Sequence
from typing import TypeAlias

import anyio
from anyio.abc import TaskStatus

from claude_memory.capture.backlog import Backlog, Batch, Job, contents, is_last
from claude_memory.capture.failures import retry_after_upgrade
from claude_memory.capture.lane import InThread, Lane, Send, StageRunner
from claude_memory.capture.writer import BatchWriter
from claude_memory.log import Event, Problems, log
from claude_memory.pipeline import refold
from claude_memory.pipeline.distill.chunks import DistilledChunk
from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.projects.locator import Locator
from claude_memory.records.transcripts import Failure, FileStat, Stage
from claude_memory.settings import Settings
from claude_memory.store import cursors, failures
from claude_memory.store.database import Database
from claude_memory.watchers.discovery import RecentFiles, TranscriptFile

_Reader: TypeAlias = Callable[[Send], Coroutine[None, None, None]]

MIN_BYTES_FOR_WORKERS = 30_000_000
"""Less is read in about the time that workers take to start."""
FILE_COST = 20_000
"""In bytes: what opening and placing a file adds to reading it."""
MAX_WORKERS = 3
"""More would only wait for the one writer."""
BYTES_IN_WORKERS_BATCH = 16_000_000
BYTES_IN_SERVICES_BATCH = 2_000_000
"""A live turn waits for the batch before it, and for the files that share its own."""
STORE_PROBLEM = "store"


class Capture:
    """Reads the transcripts that it is offered, and stores them exactly once.

    Read, redact and distill run ahead of the writer, and keep nothing on disk: a crash in them
    loses only work. The commit stores a batch's projects, messages, claims and cursors in one
    transaction. After a crash before it, the files are read again from their old cursors. After a
    crash behind it, only the facts of a backfill can lag, until `refold_pending`.

    One lane runs in this process. A large backlog gets more, each in a worker process that ends
    with it. If a worker is lost, this process reads its files.

    A bug costs only the message that met it, an error only its file, and a blocked folder delays
    only its own sessions. Each is reported. A file's chunks are committed in order.
    """

    def __init__(
        self, settings: Callable[[], Settings], database: Database, problems: Problems
    ) -> None:
        self._settings = settings
        self._database = database
        self._problems = problems
        self._workers = worker_count()
        self._backlog = Backlog()
        self._read_to_end: dict[str, FileStat | None] = {}
        self._troubled: set[str] = set()
        """Files whose last job met an error. No worker is started for their many retries."""
        self._recent = RecentFiles()
        self._unstored: dict[str, TranscriptFile] = {}
        self._locator = Locator(database, problems)
        self._held: dict[str, tuple[TranscriptFile, FileError]] = {}
        """Files that wait for access to themselves or to their project's folder."""
        self._writer = BatchWriter(settings, database, self._locator)
        self._committing = anyio.Lock()

    @property
    def idle(self) -> bool:
        return not self._backlog

    @property
    def files_known(self) -> int:
        return len(self._read_to_end)

    def offer(self, files: Sequence[TranscriptFile], *, again: bool = False) -> list[Job]:
        """Queue those that have changed since they were read."""
        self._recent.note(files)
        changed = [
            found
            for found in files
            if (found.path not in self._held or self._held[found.path][0] != found)
            and (again or self._read_to_end.get(found.path) != found.signature)
        ]
        backlog, bulk = self._backlog, self._bulk(changed, again=again)
        return [
            backlog.offer(*f, backlog.for_workers if f.path in bulk else backlog.for_service)
            for f in changed
        ]

    def _bulk(self, files: Sequence[TranscriptFile], *, again: bool) -> set[str]:
        """The paths that are left to workers. A file that has only grown is not among them."""
        sizes = {
            file.path: file.signature.size
            for file in files
            if (again or not self._read_to_end.get(file.path)) and file.path not in self._troubled
        }
        is_large = sum(sizes.values()) + FILE_COST * len(sizes) >= MIN_BYTES_FOR_WORKERS
        return set(sizes) if is_large and self._workers else set()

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
            tasks.start_soon(self._commit_from, [self._read_in_service])
            tasks.start_soon(self._commit_from, [self._read_in_worker] * self._workers)
            task_status.started()

    async def _commit_from(self, readers: Sequence[_Reader]) -> None:
        """The workers' batches line up apart, so a live turn waits for one of them at most."""
        send, batches = anyio.create_memory_object_stream[Batch[DistilledChunk]]()
        with send, batches:
            async with anyio.create_task_group() as tasks:
                for reader in readers:
                    tasks.start_soon(reader, send.send)
                while True:
                    batch = await batches.receive()
                    async with self._committing:
                        await self._commit(batch)
                    del batch

    async def _read_in_service(self, send: Send) -> None:
        while True:
            await self._backlog.wait_for(self._backlog.for_service)
            lane = self._lane(send, InThread(), BYTES_IN_SERVICES_BATCH)
            await lane.work_off(self._backlog.for_service)

    async def _read_in_worker(self, send: Send) -> None:
        while True:
            await self._backlog.wait_for(self._backlog.for_workers)
            from claude_memory.capture.worker import Worker

            async with Worker() as worker:
                lane = self._lane(send, worker, BYTES_IN_WORKERS_BATCH)
                await lane.work_off(self._backlog.for_workers)

    def _lane(self, send: Send, runner: StageRunner, bytes_in_batch: int) -> Lane:
        return Lane(
            self._settings,
            self._database,
            self._locator,
            self._backlog,
            send,
            runner,
            bytes_in_batch,
        )

    async def _commit(self, batch: Batch[DistilledChunk]) -> None:
        for part in batch:
            if isinstance(part.content, FileError):
                part.job.error = part.job.error or part.content
        ready, ended = contents(batch), [part.job for part in batch if is_last(part)]
        chunks = [chunk for _, chunk in ready]
        outcomes = await self._writer.write(chunks, is_last=len(ended) == len(self._backlog))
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
        for job in ended:
            if job.error and job.error.kind is ErrorKind.WORKER:
                self._backlog.restart(job)
            else:
                await self._finish(job)

    async def _finish(self, job: Job) -> None:
        error, file = job.error or job.blocked, TranscriptFile(job.source, job.path, job.stat)
        self._held.pop(job.path, None)
        self._troubled.add(job.path)
        if error is None or error.kind is ErrorKind.GONE:
            self._troubled.remove(job.path)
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


def worker_count() -> int:
    """One for each core that this process may use, and none if that is a single one."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MAX_WORKERS) if cores > 1 else 0
