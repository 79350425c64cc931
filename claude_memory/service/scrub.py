"""The scrub, which takes deleted text out of the database's files, backups and snapshots.

Its last step empties the write-ahead log, which SQLite cannot do while any program reads an older
state. That step is tried again and again, and the writer is free between the tries.
"""

import shutil

import anyio

from claude_memory.errors import UserError
from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.records.times import Millis
from claude_memory.service.context import Memory
from claude_memory.service.publish import refresh_snapshots
from claude_memory.settings import Settings
from claude_memory.store import backups, maintenance, search_index, state
from claude_memory.store.connection import Db, StoreError
from claude_memory.store.database import Database

_REWRITING, _LOG_LEFT = "rewriting", "log left"

READER_TIMEOUT_SECONDS = 5
RETRY_SECONDS = 0.2
CHECKPOINT_TIMEOUT: Millis = 50

_TEAMS_COPIES = "your team's backups, and its copy until the service or `claude-memory team` runs"
_BLOCKED = (
    "deleted text is not yet erased from the files, because another program is reading the "
    "database, as `export | less` does: once that ends, the service or `claude-memory sweep` "
    "finishes the purge"
)


async def scrub(memory: Memory, timeout: float | None = None) -> list[str]:
    """Finish any purge, waiting `timeout` seconds for readers. Returns the problems that remain."""
    database = memory.database
    if not await database.read(state.get, state.UNSCRUBBED):
        return []
    async with memory.rewrite_lock:
        if await database.read(state.get, state.UNSCRUBBED) not in (None, _LOG_LEFT):
            await _rewrite_files(memory)
    with anyio.move_on_after(READER_TIMEOUT_SECONDS if timeout is None else timeout) as waiting:
        while not await try_emptying_log(database):
            await anyio.sleep(RETRY_SECONDS)
    return await database.read(scrub_problems) if waiting.cancelled_caught else []


async def finish_purge(memory: Memory) -> None:
    """`scrub`, for a caller that fails if a problem remains."""
    if problems := await scrub(memory):
        raise StoreError(problems[0])


async def scrub_database(database: Database) -> None:
    """Scrub a database that nothing else reads."""
    await _rewrite_database(database)
    if not await try_emptying_log(database):
        raise StoreError("another program is reading the database's log")


async def try_emptying_log(database: Database) -> bool:
    """Do the scrub's last step, if it is due. False while a reader is in the way."""
    with anyio.CancelScope(shield=True):
        if await database.read(state.get, state.UNSCRUBBED) == _LOG_LEFT:
            if not await database.maintain(
                lambda db: maintenance.checkpoint_wal(db, CHECKPOINT_TIMEOUT)
            ):
                return False
            await database.write(_advance, _LOG_LEFT, None)
    return True


def scrub_problems(db: Db) -> list[str]:
    if not (stage := state.get(db, state.UNSCRUBBED)):
        return []
    if stage == _LOG_LEFT:
        return [_BLOCKED]
    return ["a purge is not finished: `claude-memory sweep` finishes it"]


def copies_out_of_reach(settings: Settings) -> list[str]:
    """The copies of the store's text that no scrub touches."""
    automatic = backups.automatic(settings.backups)
    manual = sorted(path for path in settings.backups.glob("*") if path not in automatic)
    return [
        *(f"your backup {path}" for path in manual),
        *(f"the copies of your files in {path}" for path in settings.data.glob("audit-backups")),
        "exports, other backups and the copies on machines that do not sync with this one",
        *[_TEAMS_COPIES] * settings.team_file.exists(),
        "the git history of published snapshots",
    ]


async def _rewrite_files(memory: Memory) -> None:
    database = memory.database
    if backups.restored_path(database.path).exists():
        raise UserError("a restore is under way: purge again when it has finished")
    await database.write(in_unit, memory.settings, UnitOfWork.catch_up)
    await refresh_snapshots(memory)
    if (left := backups.staging_folder(database.path)).exists():
        await anyio.to_thread.run_sync(shutil.rmtree, left)
    try:
        await _rewrite_database(database)
    except StoreError as error:
        raise StoreError(
            f"it is deleted, but not yet erased from the files ({error}): "
            "`claude-memory sweep` finishes that"
        ) from error


async def _rewrite_database(database: Database) -> None:
    with anyio.CancelScope(shield=True):
        await database.write(state.put, state.UNSCRUBBED, _REWRITING)
        await anyio.to_thread.run_sync(backups.remove_automatic, database.backup_folder)
        await database.write(search_index.erase_removed)
        await database.maintain(maintenance.vacuum)
        await database.write(_advance, _REWRITING, _LOG_LEFT)


def _advance(db: Db, done: str, following: str | None) -> None:
    """A purge that came meanwhile has reset the mark, and needs a whole scrub of its own."""
    if state.get(db, state.UNSCRUBBED) != done:
        return
    if following:
        state.put(db, state.UNSCRUBBED, following)
    else:
        state.remove(db, state.UNSCRUBBED)
