"""Importing. An export needs no service: see `service.exporting`."""

import threading
from contextlib import closing, suppress
from pathlib import Path

import anyio

from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.pipeline.unit_of_work import in_unit
from claude_memory.records.text import Json
from claude_memory.service.commit import commit_erasure
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, operation
from claude_memory.settings import Settings
from claude_memory.store.connection import Db, dry_run, transaction
from claude_memory.store.database import empty_store
from claude_memory.transfer.detect import ImportRequest, import_path
from claude_memory.transfer.importers.markdown_files import memory_files_under
from claude_memory.transfer.report import ImportReport


@operation
async def run_import(
    memory: Memory,
    caller: Caller,
    *,
    path: PathName,
    project: PathName | None = None,
    dry_run: bool = False,
) -> Json:
    """Merge an export, a peer's database or Markdown memory into the store, in one transaction."""
    abandoned = threading.Event()

    def report(done: int, total: int) -> None:
        if abandoned.is_set():
            raise UserError("the import was called off")
        caller.report(done, total)

    if project:
        await memory.view(Caller(folder=project))  # Refuses a folder that is not there.
    await in_folder(path, _open_ahead, Path(path), memory.settings, timeout=LONG_TIMEOUT_SECONDS)
    await memory.locator.probe(*filter(None, [caller.folder]))
    request = ImportRequest(Path(path), caller.folder, project, report)
    try:
        outcome = await (_rehearse if dry_run else _import)(memory, request)
    finally:
        abandoned.set()
    return {"dry_run": dry_run, **outcome.as_json()}


def _open_ahead(path: Path, settings: Settings) -> None:
    """Meet a blocked file before the import holds the writer. The import reports other faults."""
    own = list(settings.data.glob(f"{settings.database.name}*"))
    with suppress(OSError):
        for file in memory_files_under(path) if path.is_dir() else [path]:
            # Closing a second descriptor of the database would drop this process's locks on it.
            if file.is_file() and not any(map(file.samefile, own)):
                file.open("rb").close()


async def _import(memory: Memory, request: ImportRequest) -> ImportReport:
    outcome, left = await commit_erasure(memory, lambda work: import_path(work, request))
    outcome.problems += left.problems
    return outcome


async def _rehearse(memory: Memory, request: ImportRequest) -> ImportReport:
    if memory.database.path.exists():
        return await memory.database.write(_without_keeping, request, memory.settings)
    return await anyio.to_thread.run_sync(_into_nothing, request, memory.settings)


def _without_keeping(db: Db, request: ImportRequest, settings: Settings) -> ImportReport:
    with dry_run(db):
        return in_unit(db, settings, lambda work: import_path(work, request))


def _into_nothing(request: ImportRequest, settings: Settings) -> ImportReport:
    with closing(empty_store()) as db, transaction(db):
        return in_unit(db, settings, lambda work: import_path(work, request))
