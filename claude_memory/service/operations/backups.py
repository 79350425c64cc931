"""Operations that back up the database and restore it."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import anyio

from claude_memory.contracts.backups import BACK_UP, RESTORE_BACKUP, BackupResult, RestoreResult
from claude_memory.corrections.purge import apply_tombstones
from claude_memory.errors import UserError
from claude_memory.files.folder_access import in_folder
from claude_memory.paths import make_private_folder
from claude_memory.pipeline.unit_of_work import UnitOfWork, in_unit
from claude_memory.records.text import Json
from claude_memory.records.times import now, to_iso
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.service.scrub import scrub_database
from claude_memory.settings import Settings
from claude_memory.store import backups, future_times, maintenance, pauses, state, stats, tombstones
from claude_memory.store.connection import (
    DamagedStoreError,
    StoreError,
    connect_to_read,
    explained_errors,
)
from claude_memory.store.database import Database, stored_version
from claude_memory.store.lock import writer_lock
from claude_memory.team.incoming import drop_received
from claude_memory.transfer.merge import IMPORTED_PAUSES

REPLY_SECONDS = 0.1
LASTING_MARKS = (state.SNAPSHOTS, state.PUBLISHED_LINES, IMPORTED_PAUSES, future_times.REDATED)


class _Carried(NamedTuple):
    """The purges, pauses and marks that survive a restore, so that erased text cannot return."""

    purges: list[Tombstone]
    pauses: list[Pause]
    marks: Json


@implements(BACK_UP)
async def backup(memory: Memory, caller: Caller, *, path: PathName | None = None) -> BackupResult:
    if not stored_version(memory.database.path):
        raise UserError("there is nothing to back up yet")
    target = Path(path) if path else memory.settings.backups
    if path is None:
        make_private_folder(target)
    target = await in_folder(str(target), _new_file_at, target)
    await memory.database.read(maintenance.require_intact, memory.database.path)
    await memory.database.read(backups.copy_database, target)
    return {"path": str(target), "bytes": await in_folder(str(target), os.path.getsize, target)}


def _new_file_at(target: Path) -> Path:
    if target.is_dir():
        target /= f"backup-{to_iso(now()).replace(':', '')}.db"
    if target.exists():
        raise UserError(f"{target} already exists: name a new file")
    if not target.parent.is_dir():
        raise UserError(f"{target.parent}: no such folder")
    return target


@implements(RESTORE_BACKUP)
async def restore(memory: Memory, caller: Caller, *, path: PathName | None = None) -> RestoreResult:
    """Replace the database with a backup, or with an empty store. The old file is kept."""
    settings = memory.settings
    if path and not await in_folder(path, os.path.isfile, path):
        raise UserError(f"{path}: no such file")
    if memory.in_service:
        async with memory.rewrite_lock:
            result = await _prepare(settings, path)
        memory.in_background(_start_again, memory)
        return result
    with writer_lock(settings.data):
        result = await _prepare(settings, path)
    await memory.database.become_writer()
    return result


async def _prepare(settings: Settings, path: str | None) -> RestoreResult:
    folder = backups.staging_folder(settings.database)
    shutil.rmtree(folder, ignore_errors=True)
    make_private_folder(folder)
    staged = Database(folder / settings.database.name, folder)
    try:
        if path:
            await anyio.to_thread.run_sync(_copy_checked, Path(path), staged.path)
        carried = await anyio.to_thread.run_sync(_to_carry, settings.database)
        lasting = carried or _pauses_alone(settings.data)
        async with staged:
            await staged.write(in_unit, settings, lambda work: _take_up(work, lasting))
            await scrub_database(staged)
            count = await staged.read(stats.count_messages)
        staged.path.replace(backups.restored_path(settings.database))
    finally:
        shutil.rmtree(folder)
    kept = backups.kept_path(settings.database, settings.backups)
    return {
        "messages": count,
        "staged": str(backups.restored_path(settings.database)),
        "kept": str(kept) if settings.database.exists() else None,
        "purges_carried_over": carried is not None,
    }


def _copy_checked(source: Path, target: Path) -> None:
    try:
        if not stored_version(source):
            raise DamagedStoreError(source)
        with explained_errors(source), closing(connect_to_read(source)) as db:
            maintenance.require_intact(db, source)
            backups.copy_database(db, target)
    except DamagedStoreError:
        raise UserError(f"{source} is damaged, or is no backup: nothing was changed") from None


def _to_carry(database: Path) -> _Carried | None:
    """The records that survive a restore, or None if the database cannot be read."""
    try:
        if not stored_version(database):
            return _pauses_alone(database.parent)
        with explained_errors(database), closing(connect_to_read(database)) as db:
            lasting = {name: state.get(db, name) for name in LASTING_MARKS}
            return _Carried(tombstones.purges(db), pauses.all_pauses(db), lasting)
    except StoreError:
        return None


def _pauses_alone(data: Path) -> _Carried:
    return _Carried([], pauses.load_copy(data), {})


def _take_up(work: UnitOfWork, carried: _Carried) -> None:
    db = work.db
    for pause in carried.pauses:
        pauses.put_pause(db, pause)
    for name, value in carried.marks.items():
        if value is not None:
            state.put(db, name, value)
    purges = future_times.tombstones_as_first_seen(db, carried.purges, work.now)
    work.redate_future(work.now)
    apply_tombstones(work, purges)
    drop_received(work)  # They may have been taken back since. The next exchange brings the rest.
    work.catch_up()


async def _start_again(memory: Memory) -> None:
    await anyio.sleep(REPLY_SECONDS)
    memory.lifetime.end(start_again=True)
