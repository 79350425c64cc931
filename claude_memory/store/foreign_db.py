"""Read-only access to other tools' SQLite databases, for importing them.

Each is read as one snapshot, and no file is made beside it.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.records.times import LATEST, Millis, from_iso
from claude_memory.store.connection import BUSY_SECONDS, Db
from claude_memory.store.schema import APPLICATION_ID

SQLITE_MAGIC = b"SQLite format 3\0"


class Row(dict[str, object]):
    """A row of another tool's database, in which any column may be absent or of any type."""

    def text(self, column: str) -> str:
        value = self.get(column)
        if isinstance(value, bytes):
            return value.decode(errors="replace").strip()
        return "" if value is None else str(value).strip()

    def number(self, column: str, default: float) -> float:
        value = self.get(column)
        return value if isinstance(value, int | float) else default

    def time(self, *columns: str) -> Millis | None:
        """From the first column that holds one, as ISO 8601 or as milliseconds."""
        for column in columns:
            if isinstance(value := self.get(column), int) and 0 <= value <= LATEST:
                return value
            try:
                return from_iso(self.text(column))
            except ValueError:
                continue
        return None


class ForeignDb:
    """An open database of another tool."""

    def __init__(self, db: Db, path: Path) -> None:
        self.path = path
        self._db = db

    def is_ours(self) -> bool:
        return next(self._query("PRAGMA application_id"))["application_id"] == APPLICATION_ID

    def has(self, table: str, *columns: str) -> bool:
        found = {row["name"] for row in self._query(f"PRAGMA table_info({table})")}
        return bool(found) and found.issuperset(columns)

    def rows(self, table: str, *columns: str) -> Iterator[Row]:
        """Oldest first, with these columns or with all. None if the table or a column is absent."""
        if self.has(table, *columns):
            yield from self._query(
                f"SELECT {', '.join(columns) or '*'} FROM {table} ORDER BY rowid"
            )

    def _query(self, sql: str) -> Iterator[Row]:
        with _blamed_on(self.path):
            cursor = self._db.execute(sql)
            names = [column[0] for column in cursor.description or ()]
            for values in cursor:
                yield Row(zip(names, values, strict=True))


@contextmanager
def copied(path: Path) -> Iterator[ForeignDb]:
    """A snapshot in a nameless temporary file, which any one thread at a time may read."""
    with closing(sqlite3.connect("", check_same_thread=False)) as copy:
        copy.text_factory = lambda data: data.decode(errors="replace")
        _copy(path, copy)
        yield ForeignDb(copy, path)


def _copy(path: Path, target: Db) -> None:
    real = path.resolve()
    logged, shared = (os.path.exists(f"{real}-{suffix}") for suffix in ("wal", "shm"))
    # Left to itself, SQLite makes a log and its index even to read, and writes to the index.
    manner = "immutable=1" if not logged else "readonly_shm=1" if shared else "vfs=unix-none"
    before = real.stat().st_mtime_ns
    with _blamed_on(path):
        db = sqlite3.connect(f"{real.as_uri()}?mode=ro&{manner}", timeout=BUSY_SECONDS, uri=True)
    with closing(db), _blamed_on(path):
        if logged and not shared:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the log's index in memory.
        db.execute("BEGIN")
        db.execute("PRAGMA schema_version")  # Waits for a lock with a timeout. `backup` has none.
        db.backup(target)
    if not (logged and shared) and real.stat().st_mtime_ns != before:
        raise UserError(f"{path} changed while it was being read: import it again")


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """An error that got past this would be taken for damage to our own database."""
    try:
        yield
    except sqlite3.Error as error:
        raise UserError(f"cannot read {path}: {error}") from error
