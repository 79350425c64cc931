"""`Lane`, which carries batches of jobs through read, redact and distill, up to the commit."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import anyio
from anyio.abc import TaskGroup

from claude_memory.capture.backlog import Backlog, Batch, Job, Part, Queue, contents, is_last
from claude_memory.capture.locate import Places, locate_batch
from claude_memory.capture.opening import ready_to_read
from claude_memory.capture.placement import Folders, Locations
from claude_memory.capture.stages import Redacted, Stages
from claude_memory.pipeline.distill.chunks import DistilledChunk
from claude_memory.pipeline.distill.claims import request_key
from claude_memory.pipeline.errors import FileError
from claude_memory.pipeline.read import ReadRequest
from claude_memory.projects.locator import Locator
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis, now
from claude_memory.records.tombstones import Pause
from claude_memory.settings import Settings
from claude_memory.store import cursors, messages
from claude_memory.store.connection import Db
from claude_memory.store.database import Database
from claude_memory.store.notes import request_before
from claude_memory.store.pauses import all_pauses

In = TypeVar("In")
Out = TypeVar("Out")
Send: TypeAlias = Callable[[Batch[DistilledChunk]], Awaitable[None]]
_Replies: TypeAlias = Mapping[str, Message | None]

FILES_IN_BATCH = 200


class StageRunner(Protocol):
    """Where a lane's `Stages` live."""

    async def apply(
        self, stage: Callable[..., Out | FileError], inputs: Mapping[str, object], *shared: object
    ) -> Mapping[str, Out | FileError]:
        """`Stages.apply`, one call at a time. It raises nothing."""


class InThread:
    """Runs the stages in this process."""

    def __init__(self) -> None:
        self._stages = Stages()
        self._turn = anyio.CapacityLimiter(1)

    async def apply(
        self, stage: Callable[..., Out | FileError], inputs: Mapping[str, object], *shared: object
    ) -> Mapping[str, Out | FileError]:
        work = partial(self._stages.apply, stage, inputs, *shared)
        return await anyio.to_thread.run_sync(work, limiter=self._turn)


@dataclass(eq=False)
class Lane:
    """Reads one batch at a time. A file that it has begun stays with it, so chunks keep order."""

    settings: Callable[[], Settings]
    database: Database
    locator: Locator
    backlog: Backlog
    send: Send
    runner: StageRunner
    bytes_in_batch: int
    _begun: set[Job] = field(default_factory=set)
    _own: Queue = field(default_factory=Queue)

    def __post_init__(self) -> None:
        self._places = Places(self.locator)

    async def work_off(self, queue: Queue) -> None:
        """Return when the queue is empty, and every job that was taken has been sent on whole."""
        queues = [self._own, queue]
        async with anyio.create_task_group() as late:
            while queue or self._begun:
                if jobs := self.backlog.take(queues, FILES_IN_BATCH, self.bytes_in_batch):
                    await self._advance(jobs, late)
                else:
                    await self.backlog.changed()

    async def _advance(self, jobs: Sequence[Job], late: TaskGroup) -> None:
        """Send on the next chunk of each job. One that has to wait is sent from `late`."""
        self._begun.update(jobs)
        jobs = await ready_to_read(jobs, self.locator, late, self._requeue)
        exclude = self.settings().capture.exclude
        await locate_batch(await self._read(jobs), self._places, exclude, late, self._complete)

    async def _complete(self, batch: Batch[Locations]) -> None:
        distilled = await self._distill(await self._redact(batch))
        await self.send(distilled)
        for part in distilled:  # Only now, so that a file's next part cannot overtake this one.
            if is_last(part):
                self._begun.remove(part.job)
            else:
                self._requeue(part.job)
        self.backlog.notify()

    def _requeue(self, job: Job) -> None:
        self.backlog.enqueue(job, self._own)

    async def _read(self, jobs: Sequence[Job]) -> Batch[Folders]:
        new = [job for job in jobs if not job.is_open]
        requests: dict[Job, ReadRequest] = {}
        try:
            stored = await self.database.read(cursors.load, [job.path for job in new])
            requests = {j: ReadRequest(j.source, j.path, j.stat, stored.get(j.path)) for j in new}
        except Exception as error:
            for job in new:
                job.error = job.error or FileError.of(error, job.path)
        for job in new:
            job.is_open = True
        parts = [Part(job, job.error or requests.get(job)) for job in jobs]
        return await self._apply(Stages.read, parts)

    async def _redact(self, batch: Batch[Locations]) -> Batch[Redacted]:
        try:
            settings, pauses = self.settings(), await self.database.read(all_pauses)
        except Exception as error:
            return _failed(batch, error)
        shared = settings.capture.exclude, pauses, settings.data
        redacted: Batch[Redacted] = await self._apply(Stages.redact, batch, *shared)
        for job, result in contents(redacted):
            job.blocked = result.blocked
        return redacted

    async def _distill(self, batch: Batch[Redacted]) -> Batch[DistilledChunk]:
        def look_up(db: Db) -> tuple[Batch[_Replies], Sequence[Pause]]:
            replies = [p.map(lambda r: _replies_before(db, r.resumed_sessions)) for p in batch]
            return replies, all_pauses(db)

        try:
            replies, pauses = await self.database.read(look_up)
        except Exception as error:
            replies, pauses = _failed(batch, error), ()
        return await self._apply(Stages.distill, replies, pauses, now())

    async def _apply(
        self, stage: Callable[..., Out | FileError], batch: Batch[In], *shared: object
    ) -> Batch[Out]:
        results = await self.runner.apply(stage, {p.job.path: p.content for p in batch}, *shared)
        return [Part(part.job, results[part.job.path]) for part in batch]


def _failed(batch: Batch[In], error: Exception) -> Batch[Out]:
    return [Part(part.job, FileError.of(error, part.job.path)) for part in batch]


def _replies_before(db: Db, starts: Mapping[str, Millis]) -> _Replies:
    replies = {session: messages.reply_before(db, session, at) for session, at in starts.items()}
    return replies | {request_key(s): request_before(db, s, at) for s, at in starts.items()}
