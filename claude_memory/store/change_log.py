"""The change log: a sequence number for each record that is added or rewritten, and no text.

A reader keeps the last number that it saw, asks for what came after, and looks each record up by
its key. The record may be gone by then. A deletion has no entry: what travels is its tombstone.
Numbers rise in the order of commits and are not reused, but restoring a backup winds them back.

Triggers write the entries, so that no write can miss the log, and a backfill runs no Python for it.
"""

from typing import NamedTuple

import orjson

from claude_memory.store.connection import Db
from claude_memory.store.record_kinds import RECORD_KINDS, RecordKind


class Change(NamedTuple):
    """One entry of the change log."""

    seq: int
    kind: str
    """The name of a `RecordKind`."""
    key: tuple[str | int, ...]
    """The values of that kind's key columns."""
    imported: bool
    """Whether it came with another machine's records, or followed from them."""


def attach(db: Db) -> None:
    """Log this connection's writes. The triggers are temporary, so they follow `RECORD_KINDS`."""
    for kind in RECORD_KINDS:
        _add_trigger(db, kind, "inserted", "INSERT", "true")
        if kind.content:
            differs = " OR ".join(f'old."{name}" IS NOT new."{name}"' for name in kind.content)
            _add_trigger(db, kind, "updated", f"UPDATE OF {', '.join(kind.content)}", differs)


def last_seq(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])


def after(db: Db, seq: int, limit: int = -1) -> list[Change]:
    rows = db.execute(
        "SELECT seq, kind, key, imported FROM changes WHERE seq > ? ORDER BY seq LIMIT ?",
        [seq, limit],
    )
    return [Change(n, kind, tuple(orjson.loads(key)), bool(flag)) for n, kind, key, flag in rows]


def mark_imported(db: Db, after_seq: int) -> None:
    db.execute("UPDATE changes SET imported = 1 WHERE seq > ?", [after_seq])


def _add_trigger(db: Db, kind: RecordKind, name: str, event: str, condition: str) -> None:
    key = ", ".join(f'new."{column}"' for column in kind.key)
    db.execute(
        f"""CREATE TEMP TRIGGER {kind.name}_{name} AFTER {event} ON main.{kind.table}
            WHEN ({kind.present_if}) AND ({condition})
            BEGIN INSERT INTO changes (kind, key) VALUES ('{kind.name}', json_array({key})); END"""
    )
