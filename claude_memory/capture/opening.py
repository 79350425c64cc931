"""Opens transcripts ahead of their lane, which a blocked file would hold."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from claude_memory.capture.backlog import Job
from claude_memory.capture.locate import BATCH_WAIT_SECONDS
from claude_memory.files.folder_access import FolderAccessError, in_folder
from claude_memory.pipeline.errors import FileError
from claude_memory.projects.locator import Locator

AT_ONCE_SECONDS = 0.2


async def ready_to_read(
    jobs: Sequence[Job], locator: Locator, tasks: TaskGroup, requeue: Callable[[Job], None]
) -> list[Job]:
    """Those that opened in time. Each other one is requeued when it opens, or with its error."""
    # Closing a second descriptor of a database would drop this process's locks on it.
    unopened = [job for job in jobs if not (job.opened or job.source.is_database)]
    if await _all_open_at_once([job.path for job in unopened]):
        for job in unopened:
            job.opened = True
        return list(jobs)
    waiting = {job: anyio.Event() for job in unopened}
    late: set[Job] = set()

    async def open_ahead(job: Job) -> None:
        try:
            await locator.read(job.path, _open_and_close, job.path)
        except Exception as error:
            job.error = FileError.of(error, job.path)
        job.opened = True
        waiting[job].set()
        if job in late:
            requeue(job)

    for job in waiting:
        tasks.start_soon(open_ahead, job)
    with anyio.move_on_after(BATCH_WAIT_SECONDS):
        for opened in waiting.values():
            await opened.wait()
    late.update(job for job in waiting if not job.opened)
    return [job for job in jobs if job not in late]


async def _all_open_at_once(paths: Sequence[str]) -> bool:
    """Tried first, since a thread for each file costs more than reading a short one."""
    try:
        if paths:
            await in_folder("transcripts", _open_and_close, *paths, timeout=AT_ONCE_SECONDS)
    except FolderAccessError:
        return False
    return True


def _open_and_close(*paths: str) -> None:
    for path in paths:
        with suppress(OSError):  # Reading it reports that.
            if os.path.isfile(path):
                os.close(os.open(path, os.O_RDONLY))
