"""The change log: a sequence number for each record that is added or rewritten, and no text.

A reader keeps the last number that it saw, asks for what came after, and looks each record up by
its key. The record may be gone by then. A deletion has no entry: what travels is its tombstone.
Numbers rise in the order of commits and are not reused, but restoring a backup winds them back.

The sweep drops the entries that a reader would gain nothing from, so the log grows with the store.

Triggers write the entries, so that no write can miss the log, and a backfill runs no Python for it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from claude_memory.store.connection import Db, as_json
from claude_memory.store.record_kinds import RECORD_KINDS, RecordKind

READING = "reading"
"""A model's reading of a turn has replaced the rules' claims. The key is the turn's id."""


class Change(NamedTuple):
    """One entry of the change log."""

    seq: int
    kind: str
    """The name of a `RecordKind`, or `READING`."""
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
    for name, event, condition in (
        ("inserted", "INSERT", "new.replaces_rules"),
        ("updated", "UPDATE", "new.replaces_rules > old.replaces_rules"),
    ):
        db.execute(
            f"""CREATE TEMP TRIGGER {READING}_{name} AFTER {event} ON main.model_turns
                WHEN {condition} BEGIN INSERT INTO changes (kind, key)
                VALUES ('{READING}', json_array(new.message_id)); END"""
        )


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


def obsolete(db: Db) -> list[int]:
    """The entries of deleted records, and those that a later one repeats. The last always stays."""
    is_gone = " ".join(f"WHEN '{kind.name}' THEN NOT {_exists(kind)}" for kind in RECORD_KINDS)
    # A message is seldom rewritten, and its first entry must stay ahead of its claims'.
    rows = db.execute(
        f"""SELECT seq FROM changes c WHERE seq < ? AND (
                CASE kind {is_gone} END OR kind != 'message' AND seq NOT IN (
                    SELECT max(seq) FROM changes WHERE kind != 'message'
                    GROUP BY kind, key, imported))""",
        [last_seq(db)],
    )
    return [row[0] for row in rows]


def remove(db: Db, seqs: Sequence[int]) -> None:
    db.execute("DELETE FROM changes WHERE seq IN (SELECT value FROM json_each(?))", [as_json(seqs)])


def _exists(kind: RecordKind) -> str:
    same = (f"""r."{name}" = json_extract(c.key, '$[{n}]')""" for n, name in enumerate(kind.key))
    return f"EXISTS (SELECT 1 FROM {kind.table} r WHERE {' AND '.join(same)})"


def _add_trigger(db: Db, kind: RecordKind, name: str, event: str, condition: str) -> None:
    key = ", ".join(f'new."{column}"' for column in kind.key)
    db.execute(
        f"""CREATE TEMP TRIGGER {kind.name}_{name} AFTER {event} ON main.{kind.table}
            WHEN ({kind.present_if}) AND ({condition})
            BEGIN INSERT INTO changes (kind, key) VALUES ('{kind.name}', json_array({key})); END"""
    )
