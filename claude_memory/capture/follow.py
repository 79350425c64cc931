"""Offers changed transcripts to capture. File events are hints, and rescans catch the rest."""

import os
import sys
import time
from collections.abc import Callable, Sequence

import anyio

from claude_memory.capture.runner import Capture
from claude_memory.log import Event, Problems, describe_bug, log
from claude_memory.records.times import until_tick
from claude_memory.settings import Settings
from claude_memory.watchers.catalog import configured_sources
from claude_memory.watchers.discovery import TranscriptFile, scan
from claude_memory.watchers.events import watch
from claude_memory.watchers.source import Source

TICK_SECONDS = 0.5 if sys.platform == "darwin" else 1
"""Only macOS depends on polling for a file that is being written."""
RETRY_SECONDS = 3
MIN_RESCAN_SECONDS = 10
MAX_RESCAN_SECONDS = 120
RESCAN_SHARE_OF_CPU = 0.001
MAX_BACKOFF = 300


async def catch_up(settings: Settings, capture: Capture) -> None:
    """Return when all that was written so far is stored."""
    found = await anyio.to_thread.run_sync(
        scan, configured_sources(settings)[0], [], abandon_on_cancel=True
    )
    for job in capture.offer(found):
        await job.done.wait()


async def follow(settings: Callable[[], Settings], capture: Capture, problems: Problems) -> None:
    """Follow every source, and start afresh when the settings change."""
    while True:
        used = settings()
        follower = _Follower(configured_sources(used)[0], capture, problems)
        async with anyio.create_task_group() as tasks:
            for source in follower.sources:
                tasks.start_soon(follower.keep_watching, source)
                tasks.start_soon(follower.rescan_periodically, source)
            retried = time.monotonic()
            while settings() is used:
                await anyio.sleep(until_tick(TICK_SECONDS))
                capture.offer_recent()
                follower.notice_new_roots()
                if capture.idle and time.monotonic() - retried > RETRY_SECONDS:
                    capture.retry_unstored()
                    retried = time.monotonic()
            tasks.cancel_scope.cancel()


class _Follower:
    def __init__(self, sources: Sequence[Source], capture: Capture, problems: Problems) -> None:
        self.sources = sources
        self._capture = capture
        self._problems = problems
        self._awaited_roots: dict[str, tuple[Source, anyio.Event]] = {}
        self._rescan_wanted = {source.name: anyio.Event() for source in sources}

    def notice_new_roots(self) -> None:
        for source, appeared in self._awaited_roots.values():
            # Most agents are not installed, and `access` says so more cheaply.
            if os.access(source.root, os.F_OK) and source.root.is_dir():
                appeared.set()

    async def rescan_periodically(self, source: Source) -> None:
        while True:
            wanted = self._rescan_wanted[source.name] = anyio.Event()
            if source.name in self._awaited_roots:  # Its arrival asks for a scan.
                await wanted.wait()
                continue
            found, cost = await anyio.to_thread.run_sync(
                _timed_scan, source, abandon_on_cancel=True
            )
            self._capture.offer(found)
            del found
            gap = max(MIN_RESCAN_SECONDS, cost / RESCAN_SHARE_OF_CPU)
            with anyio.move_on_after(min(gap, MAX_RESCAN_SECONDS)):
                await wanted.wait()

    async def keep_watching(self, source: Source) -> None:
        key, backoff = f"watch {source.name}", 1

        def ready() -> None:
            self._problems.clear(key)
            log(Event.SOURCE_WATCHING, source=source.name)
            self._changed(source, None)

        while True:
            await self._until_root_exists(source)
            try:
                await watch(source, lambda path: self._changed(source, path), ready)
            except Exception as error:
                cause = str(error) if isinstance(error, OSError) else describe_bug(error)
                if source.root.is_dir():
                    self._problems.report(
                        key, f"{source.name}: no file events, so capture is slower ({cause})"
                    )
                    await anyio.sleep(backoff)
                    backoff = min(2 * backoff, MAX_BACKOFF)

    async def _until_root_exists(self, source: Source) -> None:
        if not source.root.is_dir():
            self._awaited_roots[source.name] = source, (appeared := anyio.Event())
            await appeared.wait()
            del self._awaited_roots[source.name]
            self._changed(source, None)

    def _changed(self, source: Source, path: str | None) -> None:
        if path is None:
            self._rescan_wanted[source.name].set()
        elif stat := source.signature(path):
            self._capture.offer([TranscriptFile(source, path, stat)])


def _timed_scan(source: Source) -> tuple[list[TranscriptFile], float]:
    start = time.thread_time()
    # What cannot be listed is not dropped silently: `status` scans too, and says so.
    return scan([source], []), time.thread_time() - start
