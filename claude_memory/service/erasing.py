"""Takes what was deleted out of the files themselves."""

import anyio

from claude_memory.errors import UserError
from claude_memory.records.times import SECOND
from claude_memory.service.memory import Memory
from claude_memory.store import backups, marks, search_index, upkeep
from claude_memory.store.database import Database

UNSCRUBBED = "unscrubbed"
"""A mark that is set along with a purge, so that a sweep finishes one that was cut short."""


async def scrub(memory: Memory) -> None:
    await scrub_database(memory.database)


async def scrub_database(database: Database) -> None:
    with anyio.CancelScope(shield=True):
        await database.write(marks.put, UNSCRUBBED, True)
        for backup in backups.automatic(database.backup_folder):
            backup.unlink()
        await database.write(search_index.erase_removed)
        await database.maintain(upkeep.rewrite_file)
        if not await database.maintain(lambda db: upkeep.empty_log(db, 30 * SECOND)):
            raise UserError(
                "it is deleted, but stays in the database's log while another program reads that: "
                "run `claude-memory sweep` when it has finished"
            )
        await database.write(marks.remove, UNSCRUBBED)
