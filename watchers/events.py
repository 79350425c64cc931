"""Watches one source for file events. The system may drop some, so they are only hints."""

import os
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING

import anyio

from claude_memory.watchers.bell import Bell
from claude_memory.watchers.source import Source

if TYPE_CHECKING:
    import watchfiles

BUSY_PAUSE = 0.02
IDLE_PAUSE = 0.16
"""Seconds between two collections of events. Waking up is all that an idle service costs."""
BUSY_SECONDS = 10
CHECK_SECONDS = 1
"""How often the watched folders are checked for having been replaced, which gives no event."""

_Changes = set[tuple["watchfiles.Change", str]]


async def watch(
    source: Source, changed: Callable[[str | None], None], ready: Callable[[], None]
) -> None:
    """Call `changed` with each transcript that is written to, or with None if a scan is wise.

    Calls `ready` once events flow. Returns when the root is deleted or replaced, and raises if
    it cannot be watched.
    """
    root = _identity(str(source.root))
    started = False
    while root and _identity(str(source.root)) == root:
        events = _Events(source)
        try:
            flowing = False
            while (paths := await events.next()) is not None:
                if not flowing and started:
                    changed(None)
                elif not flowing:
                    ready()
                flowing = started = True
                for path in paths:
                    changed(path)
        finally:
            await events.close()


class _Events:
    """Runs watchfiles in worker threads, its start included, which walks the whole tree."""

    def __init__(self, source: Source) -> None:
        self._stop = threading.Event()
        self._busy = threading.Lock()
        self._batches = _batches(source, self._stop)

    async def next(self) -> set[str | None] | None:
        return await anyio.to_thread.run_sync(self._next, abandon_on_cancel=True)

    async def close(self) -> None:
        self._stop.set()
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._close)

    def _next(self) -> set[str | None] | None:
        with self._busy:
            return next(self._batches, None)

    def _close(self) -> None:
        with self._busy:
            self._batches.close()


def _batches(source: Source, stop: threading.Event) -> Generator[set[str | None], None, None]:
    """The first comes once events flow. Ends when a watched folder comes, goes or is replaced."""
    folders = source.watched_folders()
    checked = [str(source.root), *folders]
    before = list(map(_identity, checked))
    # macOS reports real paths, whichever were given.
    names = {os.path.realpath(folder): folder for folder in folders if _identity(folder)}
    recursive = any("/" in pattern or "**" in pattern for pattern in source.patterns)
    busy_until = next_check = 0.0
    with closing(_collections(list(names), recursive)) as collections, closing(Bell()) as bell:
        yield _meaning(source, names, next(collections))
        for changes in collections:
            now = time.monotonic()
            if changes or now > next_check:
                next_check = now + CHECK_SECONDS
                # A folder that is made again at once can get its old inode.
                deleted = any(kind.name == "deleted" and path in names for kind, path in changes)
                if deleted or list(map(_identity, checked)) != before:
                    return
            if changes and (batch := _meaning(source, names, changes)):
                busy_until = now + BUSY_SECONDS
                for folder in {os.path.dirname(path) for path in batch if path}:
                    bell.listen_to(folder)
                yield batch
            # A ring too is followed by the short pause, in which watchfiles gets its own event.
            is_busy = now < busy_until or bell.wait(IDLE_PAUSE)
            if stop.wait(BUSY_PAUSE) if is_busy else stop.is_set():
                return


def _collections(folders: list[str], recursive: bool) -> Generator[_Changes, None, None]:
    """The events that gathered since the last collection, with no waiting for more.

    watchfiles would wait by waking at one fixed pace, too quick for idling or too slow for talk.
    """
    import watchfiles

    while not folders:
        yield set()
    yield from watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=20,
        step=1,
        rust_timeout=1,
        yield_on_timeout=True,
        recursive=recursive,
    )


def _meaning(source: Source, names: dict[str, str], changes: _Changes) -> set[str | None]:
    batch: set[str | None] = set()
    for kind, reported in changes:
        path = _as_given(reported, names)
        if transcript := source.changed_by(path):
            batch.add(transcript)
        elif kind.name == "added" and source.may_hold(path) and os.path.isdir(path):
            batch.add(None)
    return batch


def _as_given(path: str, names: dict[str, str]) -> str:
    for real, given in names.items():
        if path.startswith(real + "/"):
            return given + path[len(real) :]
    return path


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.stat(folder)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino
