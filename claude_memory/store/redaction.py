"""Queries for redacting what is already stored: reading it page by page, and overwriting it."""

import os
from collections.abc import Sequence

import orjson

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message, Title
from claude_memory.records.transcripts import Cursor
from claude_memory.store import claims, cursors, messages, search_index
from claude_memory.store.connection import Db, as_json

PAGE_ROWS = 200


def claims_after(db: Db, id: str) -> list[tuple[str, Claim]]:
    """The next page of claims.

    A page never ends between a claim and its promoted copy, which has the same id.
    """
    page = claims.select(
        db,
        "id IN (SELECT DISTINCT id FROM claims WHERE id > ? ORDER BY id LIMIT ?) ORDER BY id",
        [id, PAGE_ROWS],
    )
    return [(claim.id, claim) for claim in page]


def titles_after(db: Db, key: int) -> list[tuple[int, Title]]:
    rows = db.execute(
        "SELECT key, id, title FROM sessions WHERE key > ? AND title != '' ORDER BY key LIMIT ?",
        [key, PAGE_ROWS],
    )
    return [(key, Title(id, title)) for key, id, title in rows]


def cursors_after(db: Db, hex_path: str) -> list[tuple[str, Cursor]]:
    """The next page of cursors with pending tool calls. No other part of a cursor holds text."""
    rows = db.execute(
        "SELECT path FROM cursors WHERE path > ? AND length(pending) > 2 ORDER BY path LIMIT ?",
        [bytes.fromhex(hex_path), PAGE_ROWS],
    )
    paths = {path.hex(): os.fsdecode(path) for (path,) in rows}
    loaded = cursors.load(db, paths.values())
    return [(key, loaded[path]) for key, path in paths.items()]


def messages_after(db: Db, seq: int) -> list[tuple[int, Message]]:
    rows = db.execute(f"{messages.SELECT} WHERE m.seq > ? ORDER BY m.seq LIMIT ?", [seq, PAGE_ROWS])
    return [(row["seq"], messages.from_row(row)) for row in rows]


def overwrite_messages(db: Db, changes: Sequence[tuple[Message, Message]]) -> None:
    """Give each old message the new one's text. Its vector is dropped, and is made again later."""
    removed, added = [], []
    for old, new in changes:
        seq, session = db.execute(
            """UPDATE messages SET text = ?, tool_target = ?, pasted = ?,
                                   work_ref = ?, work_files = ?
               WHERE id = ? RETURNING seq, session""",
            [
                new.text,
                new.tool.target if new.tool else None,
                as_json(new.pasted) if new.pasted else None,
                new.work.ref if new.work else None,
                as_json(new.work.files) if new.work else None,
                old.id,
            ],
        ).fetchall()[0]
        growth = len(new.text) - len(old.text)
        db.execute("UPDATE sessions SET chars = chars + ? WHERE key = ?", [growth, session])
        removed.append((seq, old))
        added.append((seq, new))
    search_index.remove(db, removed)
    search_index.add(db, added)


def overwrite_pending(db: Db, cursor: Cursor) -> None:
    db.execute(
        "UPDATE cursors SET pending = ? WHERE path = ?",
        [orjson.dumps(cursor.pending), os.fsencode(cursor.path)],
    )
