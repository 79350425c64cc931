"""SQLite connections and transactions, and the translation of SQLite's errors for users."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import orjson

from claude_memory.errors import UserError
from claude_memory.paths import open_private

Db: TypeAlias = sqlite3.Connection

BUSY_SECONDS = 10
LOG_BYTES_KEPT = 4_000_000
MIN_SQLITE = (3, 37)
"""The first with STRICT tables. It lacks the JSON operators, so queries call `json_extract`."""

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_PERM: "permission was denied",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check the folder's permissions",
    sqlite3.SQLITE_IOERR: "the disk gave an error, or is full",
    sqlite3.SQLITE_BUSY: "another program has locked it",
}

# For each NULL that it binds, sqlite3 would otherwise look for an adapter in vain, which is slow.
sqlite3.register_adapter(type(None), lambda _: None)


class StoreError(UserError):
    """The database cannot be used, for a reason outside this program."""


class DamagedStoreError(StoreError):
    """The database file is corrupt, or is no SQLite database."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged, so nothing more is written to it: "
            "`claude-memory doctor` says how to recover"
        )


def as_json(value: object) -> str:
    """JSON text. With `json_each(?)`, one statement handles many rows without the GIL."""
    return orjson.dumps(value).decode()


def qualified(alias: str, columns: Iterable[str]) -> str:
    """A list of columns for a SELECT, each with its table's alias."""
    return ", ".join(f"{alias}.{column}" for column in columns)


def into(table: str, columns: Iterable[str]) -> str:
    """The rest of an INSERT whose values are bound by their columns' names."""
    names = list(columns)
    return f"INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})"


@contextmanager
def explained_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGED:
            raise DamagedStoreError(path) from error
        if code in _CAUSES:
            raise StoreError(f"cannot use {path}: {_CAUSES[code]}") from error
        raise


@contextmanager
def transaction(db: Db, begin: str = "BEGIN IMMEDIATE") -> Iterator[None]:
    db.execute(begin)
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def connect(address: str) -> Db:
    if sqlite3.sqlite_version_info < MIN_SQLITE:
        found, needed = sqlite3.sqlite_version, ".".join(map(str, MIN_SQLITE))
        raise StoreError(f"this Python has SQLite {found}, and {needed} or newer is needed")
    db = sqlite3.connect(
        address, timeout=BUSY_SECONDS, isolation_level=None, uri=True, check_same_thread=False
    )
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA temp_store = MEMORY")
    db.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() is ASCII only.
    return db


def connect_to_read(path: Path) -> Db:
    """Open a strictly read-only connection: a second one that checkpoints can corrupt the file."""
    _free_companions(path)
    unwritable = not os.access(path.parent, os.W_OK) and not Path(f"{path}-shm").exists()
    return connect(f"{path.as_uri()}?{'immutable=1' if unwritable else 'mode=ro'}")


def connect_to_write(path: Path) -> Db:
    """Open the writing connection. The caller must hold the data folder's lock."""
    if not path.exists():
        # Closing any descriptor of a file drops this process's locks on it, so only a new one.
        os.close(open_private(path, os.O_CREAT | os.O_WRONLY))
    # SQLite would open it all the same, and stay read-only after the file is writable again.
    if not os.access(path, os.W_OK):
        raise StoreError(f"cannot use {path}: {_CAUSES[sqlite3.SQLITE_READONLY]}")
    _free_companions(path)
    db = connect(path.as_uri())
    try:
        if not db.execute("PRAGMA page_count").fetchone()[0]:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA journal_size_limit = {LOG_BYTES_KEPT}")
    except BaseException:
        db.close()
        raise
    return db


def _free_companions(path: Path) -> None:
    """SQLite gives them the database's mode, and they stay read-only after it no longer is."""
    for companion in (f"{path}-wal", f"{path}-shm"):
        if os.access(path, os.W_OK) and not os.access(companion, os.W_OK):
            with suppress(FileNotFoundError):
                os.chmod(companion, 0o600)


@contextmanager
def dry_run(db: Db) -> Iterator[None]:
    """Take back all that the block writes. If it fails, the transaction around it does that."""
    db.execute("SAVEPOINT dry_run")
    yield
    db.execute("ROLLBACK TO dry_run")
    db.execute("RELEASE dry_run")
