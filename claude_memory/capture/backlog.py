"""The queue of transcripts that wait to be read, and the parts in which they travel."""

import heapq
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, TypeAlias, TypeVar

import anyio

from claude_memory.pipeline.errors import ErrorKind, FileError
from claude_memory.pipeline.read import RawChunk
from claude_memory.records.messages import Message
from claude_memory.records.transcripts import FileStat
from claude_memory.watchers.source import Source

T = TypeVar("T")


@dataclass(eq=False, slots=True)
class Job:
    """The progress of one file, from its stored cursor to its end. No stage ever sees it."""

    source: Source
    path: str
    stat: FileStat
    done: anyio.Event = field(default_factory=anyio.Event)
    started: bool = False
    opened: bool = False
    """Opening it has been tried, so reading it will not block."""
    chunks: Generator[RawChunk | FileError, None, None] | None = None
    resumed: bool = False
    """It began at a stored cursor."""
    replies: dict[str, Message | None] = field(default_factory=dict)
    """What the assistant last said in each session, as far as the file has been distilled."""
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
    is_last: bool


Batch: TypeAlias = Sequence[Part[T]]


class Backlog:
    """A priority queue of jobs, with the most recently changed file first.

    A backfill therefore never holds up a live conversation. A file has at most one running job,
    and a change during that job queues another, so no write is missed.

    The backlog is kept in memory alone. A crash loses nothing by that: the first rescan offers
    every file that differs from its stored cursor.
    """

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._queue: list[tuple[int, int, Job]] = []
        self._queued: set[Job] = set()
        self._arrivals = count()
        self._not_empty = anyio.Event()

    def __len__(self) -> int:
        return len(self._jobs)

    def offer(self, source: Source, path: str, stat: FileStat) -> Job:
        """The job whose end means that the file, as it is now, has been read."""
        job = self._jobs.get(path)
        if job is None:
            job = self._jobs[path] = Job(source, path, stat)
            self.requeue(job)
        elif stat != job.stat and job.started:
            job.follower = job = job.follower or Job(source, path, stat)
            job.stat = stat
        elif stat != job.stat:
            job.stat = stat
            self.requeue(job)
        return job

    def requeue(self, job: Job) -> None:
        heapq.heappush(self._queue, (-job.stat.modified_ns, next(self._arrivals), job))
        self._queued.add(job)
        self._not_empty.set()

    async def take(self, max_jobs: int, max_bytes: int) -> list[Job]:
        while not self._queued:
            self._not_empty = anyio.Event()
            await self._not_empty.wait()
        jobs: list[Job] = []
        size = 0
        while self._queued and len(jobs) < max_jobs and size < max_bytes:
            job = heapq.heappop(self._queue)[2]
            if job in self._queued:
                self._queued.remove(job)
                job.started = True
                jobs.append(job)
                size += job.stat.size
        return jobs

    def finish(self, job: Job) -> None:
        del self._jobs[job.path]
        if job.follower:
            self._jobs[job.path] = job.follower
            self.requeue(job.follower)
        job.chunks = None
        job.replies.clear()
        job.done.set()
