"""The writer lock: a file lock in the data folder, held by the only process that writes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from claude_memory.paths import make_private_folder, open_private
from claude_memory.store.connection import StoreError

_NAME = "writer.lock"


class LockedError(StoreError):
    """Another process is the writer."""


@contextmanager
def writer_lock(data: Path) -> Iterator[None]:
    """Hold the lock, or raise LockedError. The kernel releases it however the process ends."""
    try:
        make_private_folder(data)
        descriptor = open_private(data / _NAME, os.O_CREAT | os.O_RDONLY)
    except OSError as error:
        raise StoreError(f"cannot write in {data}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            writer = f"another claude-memory process{holder(data)}"
            raise LockedError(f"{writer} is writing in {data}") from None
        with suppress(OSError):  # It only makes a message better, and the disk may be full.
            (data / _NAME).write_text(str(os.getpid()))
        yield
    finally:
        os.close(descriptor)


def holder(data: Path) -> str:
    """The lock's holder for an error message, as in " (pid 123)". Empty if it is unknown."""
    with suppress(OSError, ValueError):
        return f" (pid {int((data / _NAME).read_text())})"
    return ""
