"""The queue of transcripts that wait to be read, and the parts in which they travel."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, TypeAlias, TypeVar

import anyio

from claude_memory.pipeline.distill.chunks import DistilledChunk
from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.records.transcripts import FileStat
from claude_memory.watchers.source import Source

T = TypeVar("T")
Out = TypeVar("Out")


@dataclass(eq=False, slots=True)
class Job:
    """The progress of one file, from its stored cursor to its end. No stage ever sees it."""

    source: Source
    path: str
    stat: FileStat
    done: anyio.Event = field(default_factory=anyio.Event)
    queue: "Queue | None" = None
    """Where it waits, if it does."""
    started: bool = False
    opened: bool = False
    """Opening it has been tried, so reading it will not block."""
    is_open: bool = False
    """Its lane has asked for its first chunk."""
    error: FileError | None = None
    """The first error, after which no more of the file is read."""
    blocked: FileError | None = None
    """Why some sessions of a database are being left out."""
    follower: "Job | None" = None
    """The file changed again meanwhile. Only one job at a time may hold its cursor."""
    bytes_stored: int = 0
    messages_stored: int = 0

    @property
    def problem(self) -> str | None:
        """What to tell the user. None if all went well, or if the file has merely gone."""
        error = self.error or self.blocked
        return error.message if error and error.kind is not ErrorKind.GONE else None


@dataclass(frozen=True, slots=True)
class Part(Generic[T]):
    """One chunk of a job's file between two stages, or the error that took its place."""

    job: Job
    content: T | FileError

    def map(self, change: Callable[[T], Out]) -> "Part[Out]":
        content = self.content
        return Part(self.job, content if isinstance(content, FileError) else change(content))


Batch: TypeAlias = Sequence[Part[T]]


def contents(batch: Batch[T]) -> list[tuple[Job, T]]:
    """Of the parts that are no error."""
    return [(part.job, part.content) for part in batch if not isinstance(part.content, FileError)]


def is_last(part: Part[DistilledChunk]) -> bool:
    return isinstance(part.content, FileError) or part.content.is_last


class Queue:
    """Waiting jobs, with the most recently changed file first."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Job]] = []
        self._arrivals = count()

    def __bool__(self) -> bool:
        return self.first is not None

    @property
    def first(self) -> Job | None:
        while self._heap and self._heap[0][2].queue is not self:  # It has left.
            heapq.heappop(self._heap)
        return self._heap[0][2] if self._heap else None

    def push(self, job: Job) -> None:
        """Add a job, or move it up after its file has changed."""
        job.queue = self
        heapq.heappush(self._heap, (-job.stat.modified_ns, next(self._arrivals), job))


class Backlog:
    """The jobs that have not ended, and the queues from which the lanes take them.

    The newest file is read first, so a backfill never holds up a live conversation. A file has at
    most one running job, and a change during that job queues another, so no write is missed.

    The backlog is kept in memory alone. A crash loses nothing by that: the first rescan offers
    every file that differs from its stored cursor.
    """

    def __init__(self) -> None:
        self.for_service = Queue()
        self.for_workers = Queue()
        self._jobs: dict[str, Job] = {}
        self._changed = anyio.Event()

    def __len__(self) -> int:
        return len(self._jobs)

    def offer(self, source: Source, path: str, stat: FileStat, queue: Queue) -> Job:
        """The job whose end means that the file, as it is now, has been read."""
        job = self._jobs.get(path)
        if job is None:
            job = self._jobs[path] = Job(source, path, stat)
            self.enqueue(job, queue)
        elif stat != job.stat and job.started:
            job.follower = job = job.follower or Job(source, path, stat)
            job.stat = stat
        elif stat != job.stat:
            job.stat = stat
            self.enqueue(job, queue if job.queue is None else job.queue)
        return job

    def enqueue(self, job: Job, queue: Queue) -> None:
        queue.push(job)
        self.notify()

    def take(self, queues: Sequence[Queue], max_jobs: int, max_bytes: int) -> list[Job]:
        """The newest jobs of these queues, if they have any."""
        jobs: list[Job] = []
        size = 0
        while len(jobs) < max_jobs and size < max_bytes:
            if not (firsts := [job for queue in queues if (job := queue.first)]):
                break
            job = max(firsts, key=lambda job: job.stat.modified_ns)
            job.queue, job.started = None, True
            jobs.append(job)
            size += job.stat.size
        return jobs

    def restart(self, job: Job) -> None:
        """Have the service go on from the job's stored cursor."""
        job.error, job.blocked, job.is_open = None, None, False
        self.enqueue(job, self.for_service)

    def finish(self, job: Job) -> None:
        del self._jobs[job.path]
        if job.follower:
            self._jobs[job.path] = job.follower
            self.enqueue(job.follower, self.for_service)
        job.done.set()

    def notify(self) -> None:
        self._changed.set()

    async def wait_for(self, queue: Queue) -> None:
        while not queue:
            await self.changed()

    async def changed(self) -> None:
        """Wait for the next `enqueue` or `notify`."""
        if self._changed.is_set():
            self._changed = anyio.Event()
        await self._changed.wait()
