"""The table of sync's encrypted segments in PostgreSQL."""

from typing import Any

from claude_memory.store import postgres
from claude_memory.store.postgres import Connection, run

Key = tuple[str, int, int]

MIGRATIONS = (
    """CREATE TABLE segments (
           device text, first bigint, last bigint, data bytea NOT NULL,
           PRIMARY KEY (device, first, last))""",
)
_SCHEMA = "claude_memory_sync"
_TABLE = f"{_SCHEMA}.segments"
_KEY = "device = %s AND first = %s AND last = %s"


def migrate(db: Connection) -> None:
    postgres.migrate(db, _SCHEMA, MIGRATIONS)


def listing(db: Connection) -> list[tuple[Any, ...]]:
    return run(db, f"SELECT device, first, last, octet_length(data) FROM {_TABLE}")


def get(db: Connection, key: Key) -> bytes:
    rows = run(db, f"SELECT data FROM {_TABLE} WHERE {_KEY}", *key)
    return bytes(rows[0][0]) if rows else b""


def add(db: Connection, key: Key, data: bytes) -> bool:
    insert = f"""INSERT INTO {_TABLE} (device, first, last, data) VALUES (%s, %s, %s, %s)
                 ON CONFLICT DO NOTHING RETURNING pg_notify('{_SCHEMA}', '')"""
    return bool(run(db, insert, *key, data))


def replace(db: Connection, key: Key, data: bytes) -> None:
    run(db, f"UPDATE {_TABLE} SET data = %s WHERE {_KEY}", data, *key)


def delete(db: Connection, key: Key) -> None:
    run(db, f"DELETE FROM {_TABLE} WHERE {_KEY}", *key)


def listen(db: Connection) -> None:
    """Have the connection's socket become readable when a segment is added."""
    run(db, f"LISTEN {_SCHEMA}")
