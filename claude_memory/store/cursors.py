"""The cursors table: a checkpoint for each transcript, saying how far it has been read."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from claude_memory.records.messages import Role, Tool, ToolKind, Via
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.records.transcripts import Cursor, Draft, Entry, FileStat, Intent
from claude_memory.store.connection import Db, as_json


class CursorProgress(NamedTuple):
    """The part of a cursor that sweeps and `status` need."""

    source: str
    signature: FileStat | None
    offset: int
    skipped: int
    typed: int
    read_at: Millis
    delegated: bool
    """It is a sub-agent's transcript."""
    unused: int
    """Records of no known use at its end."""
    missed: int
    """Records that look like talk and were not read, since its last prompt."""


def progress(db: Db) -> dict[str, CursorProgress]:
    rows = db.execute(
        """SELECT path, source, signature, offset, skipped, typed, read_at, delegated,
                  coalesce(json_extract(CAST(state AS TEXT), '$.unused_records'), 0),
                  coalesce(json_extract(CAST(state AS TEXT), '$.missed_prompts'), 0)
                  + coalesce(json_extract(CAST(state AS TEXT), '$.unread_rows'), 0)
           FROM cursors"""
    )
    return {
        os.fsdecode(path): CursorProgress(source, _signature(signature), *counts)
        for path, source, signature, *counts in rows
    }


def load(db: Db, paths: Iterable[str]) -> dict[str, Cursor]:
    names = [os.fsencode(path) for path in paths]
    rows = db.execute(
        f"""SELECT path, source, signature, offset, fingerprint, state, pending, skipped, typed
            FROM cursors WHERE path IN ({",".join("?" * len(names))})""",
        names,
    )
    found = (
        Cursor(
            path=os.fsdecode(row["path"]),
            source=row["source"],
            signature=_signature(row["signature"]),
            offset=row["offset"],
            fingerprint=row["fingerprint"],
            state=orjson.loads(row["state"]),
            pending={key: _entry(kept) for key, kept in orjson.loads(row["pending"]).items()},
            skipped=row["skipped"],
            typed=row["typed"],
        )
        for row in rows
    )
    return {cursor.path: cursor for cursor in found}


def advance(db: Db, start: Cursor | None, end: Cursor, at: Millis, delegated: bool) -> bool:
    """Move a cursor, provided that it is still where the reading began."""
    moved = db.execute(
        """INSERT OR REPLACE INTO cursors (path, source, signature, offset, skipped, typed, read_at,
                                           fingerprint, state, pending, delegated)
           SELECT :path, :source, :signature, :offset, :skipped, :typed, :read_at,
                  :fingerprint, :state, :pending,
                  :delegated OR EXISTS (SELECT 1 FROM cursors WHERE path = :path AND delegated)
           WHERE (:old_offset, :old_fingerprint)
                 IS (SELECT offset, fingerprint FROM cursors WHERE path = :path)""",
        {
            "path": os.fsencode(end.path),
            "source": end.source,
            "signature": end.signature and as_json(tuple(end.signature)),
            "offset": end.offset,
            "skipped": end.skipped,
            "typed": end.typed,
            "read_at": at,
            "fingerprint": end.fingerprint,
            "state": orjson.dumps(end.state),
            "pending": orjson.dumps(end.pending),
            "delegated": delegated,
            "old_offset": start.offset if start else None,
            "old_fingerprint": start.fingerprint if start else None,
        },
    )
    return moved.rowcount > 0


def remove(db: Db, paths: Iterable[str]) -> None:
    db.executemany("DELETE FROM cursors WHERE path = ?", [[os.fsencode(path)] for path in paths])


def forget_sessions(db: Db, session_ids: Iterable[str]) -> None:
    """Erase their branch names, and their tool calls that still await a result."""
    listed = [as_json(list(session_ids))]
    db.execute(
        """UPDATE cursors SET state = CAST(json_remove(CAST(state AS TEXT), '$.branch') AS BLOB)
           WHERE json_extract(CAST(state AS TEXT), '$.session')
                 IN (SELECT value FROM json_each(?))""",
        listed,
    )
    db.execute(
        """UPDATE cursors SET pending = CAST('{}' AS BLOB) WHERE EXISTS (
               SELECT 1 FROM json_each(CAST(pending AS TEXT)) AS call
               WHERE json_extract(call.value, '$.session_id')
                     IN (SELECT value FROM json_each(?)))""",
        listed,
    )


def _signature(text: str | None) -> FileStat | None:
    return FileStat(*orjson.loads(text)) if text else None


def _entry(kept: Json) -> Entry:
    tool = kept["tool"] and Tool(**kept["tool"] | {"kind": ToolKind(kept["tool"]["kind"])})
    typed: Json = {
        "role": Role(kept["role"]),
        "via": Via(kept["via"]),
        "pasted": tuple(kept["pasted"]),
        "tool": tool,
        "clues": (),
    }
    if draft := kept.get("draft"):
        fields = {"intent": Intent(draft["intent"]), "files": tuple(draft["files"])}
        typed["draft"] = Draft(**draft | fields)
    return Entry(**kept | typed)
