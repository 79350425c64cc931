"""The files that wait to be read. The newest goes first, so no backfill holds up a live one."""

import heapq
from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import count

import anyio

from claude_memory.records.messages import Message
from claude_memory.records.transcripts import Chunk, Cursor, FileStat
from claude_memory.watchers.source import Source


@dataclass(eq=False, slots=True)
class Job:
    """One file, read from its stored cursor to its end."""

    source: Source
    path: str
    signature: FileStat
    done: anyio.Event = field(default_factory=anyio.Event)
    started: bool = False
    opened: bool = False
    """Opening it has been tried, so reading it will not block."""
    readings: Generator[Chunk, None, None] | None = None
    cursor: Cursor | None = None
    """Where the next reading begins, which can be ahead of the store."""
    resumed: bool = False
    replies: dict[str, Message | None] = field(default_factory=dict)
    error: Exception | None = None
    follower: "Job | None" = None
    """The file changed again meanwhile. Only one job at a time may hold its cursor."""
    bytes_stored: int = 0
    messages_stored: int = 0


class Backlog:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._queue: list[tuple[int, int, Job]] = []
        self._queued: set[Job] = set()
        self._arrivals = count()
        self._not_empty = anyio.Event()

    def __len__(self) -> int:
        return len(self._jobs)

    def offer(self, source: Source, path: str, signature: FileStat) -> Job:
        """The job whose end means that the file, as it is now, has been read."""
        job = self._jobs.get(path)
        if job is None:
            job = self._jobs[path] = Job(source, path, signature)
            self.requeue(job)
        elif signature != job.signature and job.started:
            job.follower = job = job.follower or Job(source, path, signature)
            job.signature = signature
        elif signature != job.signature:
            job.signature = signature
            self.requeue(job)
        return job

    def requeue(self, job: Job) -> None:
        heapq.heappush(self._queue, (-job.signature.modified_ns, next(self._arrivals), job))
        self._queued.add(job)
        self._not_empty.set()

    async def take(self, most_jobs: int, most_bytes: int) -> list[Job]:
        while not self._queued:
            self._not_empty = anyio.Event()
            await self._not_empty.wait()
        jobs: list[Job] = []
        size = 0
        while self._queued and len(jobs) < most_jobs and size < most_bytes:
            job = heapq.heappop(self._queue)[2]
            if job in self._queued:
                self._queued.remove(job)
                job.started = True
                jobs.append(job)
                size += job.signature.size
        return jobs

    def finish(self, job: Job) -> None:
        del self._jobs[job.path]
        if job.follower:
            self._jobs[job.path] = job.follower
            self.requeue(job.follower)
        job.readings, job.cursor = None, None
        job.replies.clear()
        job.done.set()
