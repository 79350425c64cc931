"""The operation that ingests transcripts on request."""

from collections.abc import Sequence
from contextlib import closing, suppress

import anyio

from claude_memory.capture.backlog import Job
from claude_memory.capture.failures import describe_failures
from claude_memory.capture.runner import Capture
from claude_memory.contracts.capture import INGEST, IngestResult
from claude_memory.errors import UserError
from claude_memory.files.disk import is_within
from claude_memory.files.folder_access import FolderAccessError
from claude_memory.records.facts import Status
from claude_memory.records.projects import View
from claude_memory.records.text import storable
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.service.tasks.embeddings import embed_now
from claude_memory.service.tasks.follow_files import read_changed_files
from claude_memory.service.tasks.upgrade import redistill_after_upgrade
from claude_memory.store import cursors, facts
from claude_memory.watchers.catalog import configured_sources
from claude_memory.watchers.discovery import (
    TranscriptFile,
    of_session,
    scan,
    source_named,
    transcripts_at,
)

PROGRESS_SECONDS = 0.1


@implements(INGEST)
async def ingest(
    memory: Memory,
    caller: Caller,
    *,
    paths: list[PathName] | None = None,
    source: str | None = None,
    session_id: str | None = None,
    reread: bool = False,
    with_vectors: bool = False,
) -> IngestResult:
    """Read what is new in these files and folders, or in every source, until it is searchable."""
    sources, problems = configured_sources(memory.settings)
    chosen = source_named(source, sources) if source else sources
    if paths:
        files = await anyio.to_thread.run_sync(transcripts_at, paths, chosen, problems)
    else:
        files = await anyio.to_thread.run_sync(scan, chosen, problems)
        if session_id:
            files = of_session(files, session_id)
    if caller.folder and not caller.all_projects:
        files = await _of_project(memory, caller, files)
    is_complete = not (paths or source or session_id)
    async with memory.capturing() as capture:
        if is_complete and not memory.in_service:
            await redistill_after_upgrade(memory)
        await capture.retry_held()
        if reread:
            await _start_over(memory, capture, files)
        jobs = capture.offer(files, again=reread)
        await _wait_for(jobs, caller)
        await capture.refold_pending()
        problems += capture.why_held(files)
    if is_complete:
        problems += await read_changed_files(memory)
    if with_vectors and memory.settings.search.semantic and not memory.in_service:
        await embed_now(memory, caller.report)
    counts = await memory.database.read(facts.count, View(everything=True))
    failures = [job.problem for job in jobs if job.problem]
    failures += await memory.database.read(describe_failures, {file.path for file in files})
    return {
        "files": len(files),
        "files_read": len(jobs),
        "bytes": sum(job.bytes_stored for job in jobs),
        "messages": sum(job.messages_stored for job in jobs),
        "facts": counts[Status.ACTIVE],
        "problems": list(dict.fromkeys(map(storable, problems + failures))),
    }


async def _start_over(memory: Memory, capture: Capture, files: Sequence[TranscriptFile]) -> None:
    """A reading that is under way fails without its cursor, and must end before the next begins."""
    under_way = [] if capture.idle else capture.offer(files)
    await memory.database.write(cursors.remove, [file.path for file in files])
    for job in [job for job in under_way if job.started]:
        await job.done.wait()


async def _wait_for(jobs: Sequence[Job], caller: Caller) -> None:
    total = sum(job.stat.size for job in jobs)
    waiting = sorted(jobs, key=lambda job: job.stat.modified_ns)
    while waiting:
        with anyio.move_on_after(PROGRESS_SECONDS):
            await waiting[0].done.wait()
        waiting = [job for job in waiting if not job.done.is_set()]
        left = sum(max(job.stat.size - job.bytes_stored, 0) for job in waiting)
        caller.report(total - left, total)


async def _of_project(
    memory: Memory, caller: Caller, files: Sequence[TranscriptFile]
) -> list[TranscriptFile]:
    """A transcript's place on disk does not tell its project, so each one's start is read."""
    assert caller.folder
    wanted = (await memory.view(caller)).project
    asked = await memory.locator.place_of(caller.folder)

    def folders_of(file: TranscriptFile) -> set[str]:
        with suppress(OSError, UserError), closing(file.source.read(file.path, None)) as readings:
            return next(
                (folders for r in readings if (folders := {e.folder for e in r.entries})), set()
            )
        return {caller.folder or ""}  # Reading it in earnest then reports why it cannot be read.

    async def own(folder: str) -> bool:
        try:
            place = await memory.locator.place_of(folder)
        except FolderAccessError:
            return is_within(folder, asked.root)
        found = await memory.locator.project_of(folder, place)
        return place.root == asked.root or bool(found and wanted and found.id == wanted.id)

    started_in = await anyio.to_thread.run_sync(lambda: list(map(folders_of, files)))
    folders = {f for f in set().union(*started_in) if await own(f)}
    return [file for file, started in zip(files, started_in, strict=True) if started & folders]
