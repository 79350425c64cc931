"""The data folder's lock. Whoever holds it is the only process that writes."""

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
    """The kernel lets go of it when the process ends, however that happens."""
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
    """As in " (pid 123)", or nothing."""
    with suppress(OSError, ValueError):
        return f" (pid {int((data / _NAME).read_text())})"
    return ""
