"""The data folder's lock. Whoever holds it is the only process that writes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from claude_memory.folders import make_private_folder, open_private
from claude_memory.store.connection import StoreError


class LockedError(StoreError):
    """Another process is the writer."""


@contextmanager
def writer_lock(data: Path) -> Iterator[None]:
    """The kernel lets go of it when the process ends, however that happens."""
    try:
        make_private_folder(data)
        descriptor = open_private(data / "writer.lock", os.O_CREAT | os.O_RDONLY)
    except OSError as error:
        raise StoreError(f"cannot write in {data}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LockedError(f"another claude-memory process is writing in {data}") from None
        yield
    finally:
        os.close(descriptor)
