"""Runs disk work on users' folders in threads that can be abandoned.

A folder can block for ever: macOS waits for the answer to a privacy prompt, or a mount has hung.
AnyIO's threads are few, and are waited for at exit, so each call here has a daemon thread.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar, TypeVarTuple

from claude_memory.errors import UserError
from claude_memory.records.text import storable

T = TypeVar("T")
Args = TypeVarTuple("Args")

TIMEOUT_SECONDS = 3.0
LONG_TIMEOUT_SECONDS = 45.0
"""For work that goes through a whole project."""

_overdue: dict[tuple[str, object], Future[Any]] = {}
"""Calls that timed out and still run. Until one ends, the same work there fails at once."""


class FolderAccessError(UserError):
    """A folder is blocked or denied, which says nothing of whether it is there."""

    def __init__(self, folder: str, cause: str) -> None:
        super().__init__(f"no access to {storable(folder)} ({cause}): {access_fix()}")
        self.folder = folder


def access_fix() -> str:
    if sys.platform == "darwin":
        return (
            f"answer macOS's prompt, or add {sys.executable} to System Settings > Privacy & "
            "Security > Full Disk Access and run `claude-memory service restart`"
        )
    return "check its permissions, and that its disk or mount answers"


async def in_folder(
    folder: str, work: Callable[[*Args], T], *args: *Args, timeout: float | None = None
) -> T:
    """The result of `work`, which uses the folder. Raises FolderAccessError."""
    import asyncio  # Not at the top: capture's workers have no event loop, and start sooner.

    import anyio

    call = _start(folder, work, args)
    with anyio.move_on_after(timeout or TIMEOUT_SECONDS):
        return await asyncio.wrap_future(call)
    return _result(folder, work, call)


def in_folder_sync(folder: str, work: Callable[[*Args], T], *args: *Args) -> T:
    """`in_folder`, for code that is not on the event loop."""
    call = _start(folder, work, args)
    wait([call], TIMEOUT_SECONDS)
    return _result(folder, work, call)


def _start(folder: str, work: Callable[..., T], args: tuple[object, ...]) -> Future[T]:
    if (folder, work) in _overdue:
        raise FolderAccessError(folder, "it is blocked")
    call: Future[T] = Future()
    call.set_running_or_notify_cancel()

    def run() -> None:
        try:
            with _explained_denial(folder):
                call.set_result(work(*args))
        except Exception as error:
            call.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return call


def _result(folder: str, work: object, call: Future[T]) -> T:
    if call.done():
        return call.result()
    _overdue[folder, work] = call
    call.add_done_callback(lambda _: _overdue.pop((folder, work), None))
    raise FolderAccessError(folder, "it is blocked")


@contextmanager
def _explained_denial(folder: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        path = f"{storable(str(error.filename))}: " * (error.filename not in (None, folder))
        raise FolderAccessError(folder, f"{path}{error.strerror}") from error
