"""The pipeline: read → redact → distill → resolve and index, as tasks joined by bounded streams."""

import os
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import anyio
from anyio.abc import TaskStatus
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.log import Event, Problems, describe_bug, log
from claude_memory.pipeline import refold, stages
from claude_memory.pipeline.backlog import Backlog, Job
from claude_memory.pipeline.failures import retry_after_upgrade
from claude_memory.pipeline.locate import place_parts
from claude_memory.pipeline.opening import ready_to_read
from claude_memory.pipeline.redact.entries import AdmissionPolicy
from claude_memory.pipeline.stages import Batch, Part, failing, skipping
from claude_memory.pipeline.tombstone_filter import origins_of_folders
from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.identity import ensure_projects
from claude_memory.projects.locator import Locator
from claude_memory.records.text import storable
from claude_memory.records.times import now
from claude_memory.records.transcripts import Failure, FileStat, Stage
from claude_memory.settings import Settings
from claude_memory.store import cursors, failures
from claude_memory.store.connection import StoreError
from claude_memory.store.database import Database
from claude_memory.store.pauses import all_pauses
from claude_memory.watchers.discovery import RecentFiles, TranscriptFile

FILES_IN_BATCH = 200
BYTES_IN_BATCH = 16_000_000
MAX_REFOLD_SHARE = 0.05
"""Of a backfill's time, at most."""
STORE_PROBLEM = "store"


class Capture:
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
        self._held: dict[str, tuple[TranscriptFile, FolderAccessError]] = {}
        """Files that wait for access to themselves or to their project's folder."""
        self._refold_after = 0.0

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
            if found.path not in self._held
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
        freed = [found for found, error in self._held.values() if error.folder not in closed]
        for found in freed:
            del self._held[found.path]
        self.offer(freed)

    def why_held(self, files: Sequence[TranscriptFile]) -> list[str]:
        return [str(self._held[file.path][1]) for file in files if file.path in self._held]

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
            send, receive = anyio.create_memory_object_stream[Batch]()
            tasks.start_soon(self._read, send)
            for stage in (self._redact, self._distill):
                send, passed_on = anyio.create_memory_object_stream[Batch]()
                tasks.start_soon(_relay, receive, stage, send)
                receive = passed_on
            task_status.started()
            with receive:
                async for batch in receive:
                    await self._commit(batch)

    async def _read(self, out: MemoryObjectSendStream[Batch]) -> None:
        async def pass_on(batch: Batch) -> None:
            await out.send(batch)
            for part in batch:  # Only now, so that a file's next part cannot overtake this one.
                if not part.last:
                    self._backlog.requeue(part.job)

        async with out, anyio.create_task_group() as lookups:
            while True:
                jobs = await self._backlog.take(FILES_IN_BATCH, BYTES_IN_BATCH)
                jobs = await ready_to_read(jobs, self._locator, lookups, self._backlog.requeue)
                fresh = [job for job in jobs if job.readings is None]
                with failing(*fresh):
                    stored = await self._database.read(cursors.load, [job.path for job in fresh])
                    for job in fresh:
                        job.cursor = stored.get(job.path)
                        job.resumed = job.cursor is not None
                batch = await self._compute(stages.read, jobs)
                exclude = self._settings().capture.exclude
                await place_parts(batch, self._locator, exclude, lookups, pass_on)

    async def _redact(self, batch: Batch) -> None:
        patterns = self._settings().capture.exclude
        seen = {folder: place for part in batch for folder, place in part.places.items()}
        places = {folder: place for folder, place in seen.items() if place}
        gone = await self._locator.gone_paths(places)
        holders = await self._database.write(
            ensure_projects, places, lambda _: False, gone.__contains__
        )
        origins = await self._database.read(origins_of_folders, places, holders)
        projects = dict.fromkeys(seen) | origins
        pauses = await self._database.read(all_pauses)
        gate = AdmissionPolicy(projects, exclusion(patterns) if patterns else None, pauses)
        await self._compute(stages.redact, batch, gate)

    async def _distill(self, batch: Batch) -> None:
        if any(part.job.resumed for part in batch):
            await self._database.read(stages.recall_replies, batch)
        pauses = await self._database.read(all_pauses)
        await self._compute(stages.distill, batch, now(), pauses)

    async def _commit(self, batch: Batch) -> None:
        try:
            await self._store(batch)
        except StoreError as error:
            for part in batch:
                part.job.error = part.job.error or error
        except Exception:
            for part in batch:  # One by one, so that a fault in one file holds up no other.
                with failing(part.job):
                    await self._store_alone(part)
        for part in batch:
            if part.last:
                await self._finish(part.job)

    async def _store_alone(self, part: Part) -> None:
        try:
            await self._store([part])
        except StoreError:
            raise
        except Exception:
            await self._drop_unstorable(part)
            await self._store([part])

    async def _drop_unstorable(self, part: Part) -> None:
        if not (part.reading and part.evidence):
            return
        claims_of, storable_messages = defaultdict(list), []
        for claim in part.claims:
            claims_of[claim.message_id].append(claim)
        for message in part.evidence.messages:
            with skipping(part.reading, Stage.INDEX):
                await self._database.write(stages.try_storing, message, claims_of[message.id])
                storable_messages.append(message)
        part.evidence.messages[:] = storable_messages
        part.claims = [claim for message in storable_messages for claim in claims_of[message.id]]

    async def _store(self, batch: Batch) -> None:
        began, is_last = time.monotonic(), len(self._backlog) == sum(part.last for part in batch)
        refold_all = is_last or began > self._refold_after
        stored = await self._database.write(
            stages.commit, batch, self._settings(), now(), refold_all=refold_all
        )
        if refold_all:
            self._refold_after = began + (time.monotonic() - began) / MAX_REFOLD_SHARE
        for part, messages in stored:
            assert part.reading
            part.job.bytes_stored += part.reading.size
            part.job.messages_stored += messages
            self._read_to_end[part.job.path] = part.reading.cursor.signature
        if stored:
            self._problems.clear(STORE_PROBLEM)
        if total := sum(messages for _, messages in stored):
            log(Event.BATCH_STORED, files=len(stored), messages=total)

    async def _finish(self, job: Job) -> None:
        if isinstance(job.error, StoreError):
            self._problems.report(STORE_PROBLEM, f"capture is held up: {job.error}")
            self._unstored[job.path] = TranscriptFile(job.source, job.path, job.signature)
        elif isinstance(job.error, FolderAccessError):
            self._held[job.path] = TranscriptFile(job.source, job.path, job.signature), job.error
        elif problem := describe_failure(job):
            self._problems.report(job.path, problem)
            if not isinstance(job.error, OSError):  # Only a change to the file can mend it.
                self._read_to_end[job.path] = job.signature
            if job.error and not isinstance(job.error, OSError | UserError):
                with failing(job):
                    failure = Failure(Stage.READ, describe_bug(job.error))
                    await self._database.write(failures.add, job.path, [failure])
        else:
            self._problems.clear(job.path)
        self._backlog.finish(job)


async def _relay(
    batches: MemoryObjectReceiveStream[Batch],
    stage: Callable[[Batch], Awaitable[None]],
    out: MemoryObjectSendStream[Batch],
) -> None:
    with batches, out:
        async for batch in batches:
            try:
                await stage(batch)
            except Exception as error:
                for part in batch:
                    part.job.error, part.evidence = part.job.error or error, None
            await out.send(batch)


def describe_failure(job: Job) -> str | None:
    """None if all went well, or if the file has merely gone, as clients move and delete theirs."""
    error, name = job.error, storable(job.path)
    if error is None or (isinstance(error, FileNotFoundError) and not os.path.lexists(job.path)):
        return None
    if isinstance(error, StoreError | FolderAccessError):
        return str(error)
    if isinstance(error, UserError):
        return str(error) if name in str(error) else f"{name}: {error}"
    cause = error.strerror if isinstance(error, OSError) else f"a bug: {describe_bug(error)}"
    return f"cannot read {name}: {cause}"
