"""Takes what was deleted out of the files themselves."""

import shutil

import anyio

from claude_memory.errors import UserError
from claude_memory.records.times import SECOND
from claude_memory.service.memory import Memory
from claude_memory.service.snapshots import refresh_snapshots
from claude_memory.store import backups, marks, search_index, upkeep
from claude_memory.store.connection import StoreError
from claude_memory.store.database import Database

UNSCRUBBED = "unscrubbed"
"""A mark that is set along with a purge, so that one that was cut short is finished later."""


class Rewriting(anyio.Lock):
    """Held by a scrub and by a restore, which must not overlap."""


async def scrub(memory: Memory) -> None:
    database = memory.database
    async with memory.shared(Rewriting):
        if backups.restored_path(database.path).exists():
            raise UserError("a restore is under way: purge again when it has finished")
        await refresh_snapshots(memory)
        if (left := backups.staging_folder(database.path)).exists():
            shutil.rmtree(left)
        try:
            await scrub_database(database)
        except StoreError as error:
            raise StoreError(
                f"it is deleted, but not yet erased from the files ({error}): "
                "`claude-memory sweep` finishes that"
            ) from error


async def finish_purge(memory: Memory) -> None:
    if await memory.database.read(marks.get, UNSCRUBBED):
        await scrub(memory)


async def scrub_database(database: Database) -> None:
    with anyio.CancelScope(shield=True):
        await database.write(marks.put, UNSCRUBBED, True)
        for backup in backups.automatic(database.backup_folder):
            backup.unlink(missing_ok=True)
        await database.write(search_index.erase_removed)
        await database.maintain(upkeep.rewrite_file)
        if not await database.maintain(lambda db: upkeep.empty_log(db, 30 * SECOND)):
            raise StoreError("another program is reading the database's log")
        await database.write(marks.remove, UNSCRUBBED)
