"""Taking a backup, and bringing one back."""

import shutil
from contextlib import closing
from pathlib import Path

import anyio

from claude_memory.errors import UserError
from claude_memory.folders import make_private_folder
from claude_memory.pipeline import index
from claude_memory.pipeline.erasure import bury
from claude_memory.records.evidence import Pause, Tombstone
from claude_memory.records.text import Json
from claude_memory.records.times import now, to_iso
from claude_memory.service.dispatch import operation
from claude_memory.service.erasing import scrub_database
from claude_memory.service.lifetime import Lifetime
from claude_memory.service.memory import Caller, Memory
from claude_memory.settings import Settings
from claude_memory.store import backups, tombstones, upkeep
from claude_memory.store.connection import (
    DamagedStoreError,
    Db,
    StoreError,
    connect_to_read,
    explained_errors,
)
from claude_memory.store.database import Database, stored_version
from claude_memory.store.lock import writer_lock

REPLY_SECONDS = 0.1


@operation
async def backup(memory: Memory, caller: Caller, *, path: str | None = None) -> Json:
    if not stored_version(memory.database.path):
        raise UserError("there is nothing to back up yet")
    target = Path(path) if path else memory.settings.backups
    if path is None:
        make_private_folder(target)
    if target.is_dir():
        target /= f"backup-{to_iso(now()).replace(':', '')}.db"
    if target.exists():
        raise UserError(f"{target} already exists: name a new file")
    if not target.parent.is_dir():
        raise UserError(f"{target.parent}: no such folder")
    await memory.database.read(backups.copy_database, target)
    return {"path": str(target), "bytes": target.stat().st_size}


@operation
async def restore(memory: Memory, caller: Caller, *, path: str | None = None) -> Json:
    """Put a backup, or with no path an empty store, in the place of the database, and keep it."""
    settings = memory.settings
    if path and not Path(path).is_file():
        raise UserError(f"{path}: no such file")
    if memory.in_service:
        result = await _prepare(settings, path)
        memory.in_background(_start_again, memory)
        return result
    with writer_lock(settings.data):
        result = await _prepare(settings, path)
    await memory.database.become_writer()
    return result


async def _prepare(settings: Settings, path: str | None) -> Json:
    """Purges and pauses are carried over, or what they kept out would come back."""
    folder = settings.data / "restoring"
    shutil.rmtree(folder, ignore_errors=True)
    make_private_folder(folder)
    staged = Database(folder / settings.database.name, folder)
    try:
        if path:
            await anyio.to_thread.run_sync(_copy_checked, Path(path), staged.path)
        kept_out = await anyio.to_thread.run_sync(_kept_out, settings.database)
        async with staged:
            await staged.write(_keep_out, settings, *(kept_out or ([], [])))
            await scrub_database(staged)
            count = await staged.read(upkeep.count_messages)
        staged.path.replace(backups.restored_path(settings.database))
    finally:
        shutil.rmtree(folder)
    kept = backups.kept_path(settings.database, settings.backups)
    return {
        "messages": count,
        "staged": str(backups.restored_path(settings.database)),
        "kept": str(kept) if settings.database.exists() else None,
        "purges_carried_over": kept_out is not None,
    }


def _copy_checked(source: Path, target: Path) -> None:
    try:
        if not stored_version(source):
            raise DamagedStoreError(source)
        with explained_errors(source), closing(connect_to_read(source)) as db:
            if not upkeep.is_intact(db):
                raise DamagedStoreError(source)
            backups.copy_database(db, target)
    except DamagedStoreError:
        raise UserError(f"{source} is damaged, or is no backup: nothing was changed") from None


def _kept_out(database: Path) -> tuple[list[Tombstone], list[Pause]] | None:
    """None if the database is past reading, which the person is told."""
    try:
        if not stored_version(database):
            return [], []
        with explained_errors(database), closing(connect_to_read(database)) as db:
            return upkeep.purges(db), tombstones.pauses(db)
    except StoreError:
        return None


def _keep_out(db: Db, settings: Settings, stones: list[Tombstone], pauses: list[Pause]) -> None:
    for pause in pauses:
        tombstones.put_pause(db, pause)
    index.refold(db, bury(db, stones), settings, now())


async def _start_again(memory: Memory) -> None:
    await anyio.sleep(REPLY_SECONDS)
    memory.shared(Lifetime).end(start_again=True)
