"""The import operation. An export needs no service: see `service.export`."""

import threading
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import anyio

from claude_memory.contracts.transfer import IMPORT, ImportResult
from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.pipeline.unit_of_work import in_unit
from claude_memory.service.commit import commit_erasure
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.settings import Settings
from claude_memory.store import projects
from claude_memory.store.connection import Db, dry_run, transaction
from claude_memory.store.database import empty_store
from claude_memory.transfer.detect import ImportRequest, PreparedImport, prepare_import
from claude_memory.transfer.importers.markdown_files import memory_files_under
from claude_memory.transfer.report import ImportReport


@implements(IMPORT)
async def run_import(
    memory: Memory,
    caller: Caller,
    *,
    path: PathName,
    project: PathName | None = None,
    dry_run: bool = False,
) -> ImportResult:
    """Merge an export, a peer's database or Markdown memory into the store."""
    abandoned = threading.Event()

    def report(done: int, total: int) -> None:
        if abandoned.is_set():
            raise UserError("the import was called off")
        caller.report(done, total)

    if project:
        await memory.view(Caller(folder=project))  # Refuses a folder that is not there.
    await in_folder(path, _open_ahead, Path(path), memory.settings, timeout=LONG_TIMEOUT_SECONDS)
    request = ImportRequest(Path(path), caller.folder, project, report)
    with ExitStack() as resources:
        scratch = resources.enter_context(closing(empty_store()))
        await memory.database.read(projects.copy_all, scratch)
        prepared = await anyio.to_thread.run_sync(
            prepare_import, request, memory.settings, scratch, resources
        )
        try:
            outcome = await (_dry_run if dry_run else _import)(memory, prepared)
        except anyio.get_cancelled_exc_class():
            abandoned.set()
            await _wait_for_writer(memory)  # It may still be reading the source's copy.
            raise
    outcome.unmatched_projects = await anyio.to_thread.run_sync(
        prepared.unmatched, outcome.projects
    )
    return outcome.as_json(dry_run)


def _open_ahead(path: Path, settings: Settings) -> None:
    """Meet a blocked file here, where it times out. The import reports other faults."""
    own = list(settings.data.glob(f"{settings.database.name}*"))
    with suppress(OSError):
        for file in memory_files_under(path) if path.is_dir() else [path]:
            # Closing a second descriptor of the database would drop this process's locks on it.
            if file.is_file() and not any(map(file.samefile, own)):
                file.open("rb").close()


async def _wait_for_writer(memory: Memory) -> None:
    if memory.database.path.exists():
        with anyio.CancelScope(shield=True), suppress(UserError):
            await memory.database.maintain(lambda _: None)


async def _import(memory: Memory, prepared: PreparedImport) -> ImportReport:
    merge = partial(prepared.merge, give_way=memory.database.give_way)
    outcome, left = await commit_erasure(memory, merge)
    outcome.problems += left.problems
    return outcome


async def _dry_run(memory: Memory, prepared: PreparedImport) -> ImportReport:
    if memory.database.path.exists():
        return await memory.database.write(_without_keeping, prepared, memory.settings)
    return await anyio.to_thread.run_sync(_into_nothing, prepared, memory.settings)


def _without_keeping(db: Db, prepared: PreparedImport, settings: Settings) -> ImportReport:
    with dry_run(db):
        return in_unit(db, settings, prepared.merge)


def _into_nothing(prepared: PreparedImport, settings: Settings) -> ImportReport:
    with closing(empty_store()) as db, transaction(db):
        return in_unit(db, settings, prepared.merge)
