"""File events for one source. They are hints: some are dropped without a word."""

import os
import threading
from collections.abc import Callable, Generator

import anyio

from claude_memory.watchers.source import Source

DEBOUNCE_MS = 50
STEP_MS = 20
CHECK_MS = 500
"""How often the watched folders are checked for having been replaced, which gives no event."""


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
    """Ends when a watched folder comes, goes or is replaced."""
    import watchfiles

    folders = source.watched_folders()
    checked = [str(source.root), *folders]
    before = list(map(_identity, checked))
    # macOS reports real paths, whichever were given.
    names = {os.path.realpath(folder): folder for folder in folders if _identity(folder)}
    if not names:
        while not stop.wait(CHECK_MS / 1000) and list(map(_identity, checked)) == before:
            yield set()
        return
    for changes in watchfiles.watch(
        *names,
        watch_filter=None,
        debounce=DEBOUNCE_MS,
        step=STEP_MS,
        stop_event=stop,
        rust_timeout=CHECK_MS,
        yield_on_timeout=True,
        recursive=any("/" in pattern or "**" in pattern for pattern in source.patterns),
    ):
        deleted = {path for change, path in changes if change is watchfiles.Change.deleted}
        # A folder that is made again at once can get its old inode.
        if list(map(_identity, checked)) != before or not deleted.isdisjoint(names):
            return
        batch: set[str | None] = set()
        for change, reported in changes:
            path = _as_given(reported, names)
            if transcript := source.changed_by(path):
                batch.add(transcript)
            elif change is watchfiles.Change.added and _is_new_folder(source, path):
                batch.add(None)
        yield batch


def _is_new_folder(source: Source, path: str) -> bool:
    return source.may_hold(path) and os.path.isdir(path)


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
