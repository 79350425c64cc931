"""Backups of the database, and the swap that restores one."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from claude_memory.paths import make_private_folder, open_private
from claude_memory.store.connection import Db, explained_errors

_AUTOMATIC = ("before-migration-*", "before-restore-*", ".*.partial*")


def copy_database(db: Db, target: Path) -> None:
    """Write a consistent copy in one file. It appears whole or not at all."""
    partial = target.with_name(f".{target.name}.partial")
    os.close(open_private(partial, os.O_CREAT | os.O_WRONLY | os.O_TRUNC))
    try:
        with explained_errors(target), closing(sqlite3.connect(partial)) as copy:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def copy_before_migration(db: Db, folder: Path, version: int) -> None:
    make_private_folder(folder)
    copy_database(db, folder / f"before-migration-{version}.db")


def automatic(folder: Path) -> list[Path]:
    return sorted(path for pattern in _AUTOMATIC for path in folder.glob(pattern))


def remove_automatic(folder: Path) -> None:
    for path in automatic(folder):
        path.unlink(missing_ok=True)


def staging_folder(database: Path) -> Path:
    """Where a backup is made ready to be restored."""
    return database.with_name("restoring")


def restored_path(database: Path) -> Path:
    """Where a restored database waits.

    A database that is left here becomes the database, when a writer next opens it.
    """
    return database.with_name("restored.db")


def kept_path(database: Path, folder: Path) -> Path:
    """Where a restore moves the present database.

    The path is the same after a crash, so that the write-ahead log follows its database.
    """
    return folder / f"before-restore-{restored_path(database).stat().st_mtime_ns // 10**6}.db"


def swap_in_restored(database: Path, folder: Path) -> None:
    """Replace the database with a restored one, if one waits. Safe to repeat after a crash."""
    if not restored_path(database).exists():
        return
    make_private_folder(folder)
    kept = kept_path(database, folder)
    for suffix in ("", "-wal", "-shm"):
        if (present := Path(f"{database}{suffix}")).exists():
            present.replace(f"{kept}{suffix}")
    restored_path(database).replace(database)
