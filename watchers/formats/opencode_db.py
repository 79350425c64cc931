"""Reads opencode's SQLite database from a cursor, in short read-only transactions.

Parts are read in the order of their rowid, for want of an index on time. The cursor's offset is
the last rowid and its fingerprint that part's id. Parts that were still being written are looked
at again on each visit.
"""

import os
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar
from urllib.parse import quote

from claude_memory.errors import UserError
from claude_memory.records.messages import Role
from claude_memory.records.text import Json
from claude_memory.records.transcripts import Chunk, Cursor, FileStat
from claude_memory.watchers.bounded_json import decode_json
from claude_memory.watchers.json_values import items, string, table, whole
from claude_memory.watchers.parser import MAX_PENDING, WAITING, Parser
from claude_memory.watchers.salvage import salvage
from claude_memory.watchers.source import Source
from claude_memory.watchers.tail import DAMAGED, MAX_LINE, STRETCH, Line
from claude_memory.watchers.transcript_files import file_signature, open_regular

if TYPE_CHECKING:
    from sqlite3 import Connection

_Result = TypeVar("_Result")

_MAGIC = b"SQLite format 3\0"
_ATTEMPTS = 5
_COMMIT_NS = 25_000_000
"""A commit shows in the log's time a moment before it shows to readers."""

_PARTS = f"""
    SELECT part.rowid, part.id, part.time_created, part.session_id, session.parent_id,
        session.directory, session.time_created, message.time_created,
        substr(CAST(message.data AS BLOB), 1, {MAX_LINE}),
        substr(CAST(part.data AS BLOB), 1, {MAX_LINE})
    FROM part
    LEFT JOIN message ON message.id = part.message_id
    LEFT JOIN session ON session.id = part.session_id
"""
_SESSIONS = """
    SELECT id, parent_id, title, time_updated, (
        SELECT time_created FROM message WHERE message.id =
            CASE WHEN json_valid(revert) THEN json_extract(revert, '$.messageID') END
    )
    FROM session WHERE time_updated > ?
"""


class _Row(NamedTuple):
    rowid: int
    id: str
    created: int
    size: int
    line: Line


@dataclass(frozen=True)
class DatabaseSource(Source):
    """A source whose transcript is one SQLite database, which all projects share."""

    is_database: ClassVar[bool] = True

    def changed_by(self, path: str) -> str | None:
        return super().changed_by(path.removesuffix("-wal"))

    def signature(self, path: str) -> FileStat | None:
        main, log = file_signature(path), file_signature(path + "-wal")
        if not (main and log):
            return main
        modified = max(main.modified_ns, log.modified_ns)
        return main._replace(size=main.size + log.size, modified_ns=modified)

    def scan(self, problems: list[str]) -> Generator[tuple[str, FileStat], None, None]:
        for path, main in super().scan(problems):
            yield path, self.signature(path) or main

    def lines(self, path: str) -> Generator[tuple[Parser, Line], None, None]:
        with open_regular(path) as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                return
        parser, after = self.format.parser(), 0

        def following(database: "Connection") -> list[_Row]:
            return _parts_after(database, after)

        while rows := self._visit(path, following):
            after = rows[-1].rowid
            yield from ((parser, row.line) for row in rows)

    def _read(self, path: str, cursor: Cursor | None) -> Generator[Chunk, None, None]:
        open_regular(path).close()  # for its errors, which say more than SQLite's
        signature = self.signature(path)
        if signature and abs(time.time_ns() - signature.modified_ns) < _COMMIT_NS:
            time.sleep(_COMMIT_NS / 1e9)
        start = cursor or Cursor(path=path, source=self.name)

        def step(database: "Connection") -> Chunk:
            return self._step(database, _applicable(database, start))

        while (chunk := self._visit(path, step)).size >= STRETCH:
            start = chunk.cursor
            yield chunk
        yield replace(chunk, cursor=replace(chunk.cursor, signature=signature))

    def _step(self, database: "Connection", cursor: Cursor) -> Chunk:
        parser, state = self.format.parser(), dict(cursor.state)
        again = [
            _row(*values)
            for part_id in items(state.get("unfinished"))
            for values in database.execute(f"{_PARTS} WHERE part.id = ?", (part_id,))
        ]
        new, from_start = _parts_after(database, cursor.offset), not cursor.offset
        unfinished = [
            row.id
            for row in again + new
            for part in row.line[0]
            if parser.try_feed(part) is WAITING
        ]
        state["unfinished"] = list(dict.fromkeys(unfinished))[-MAX_PENDING:]
        size = sum(row.size for row in new)
        if size < STRETCH:
            state["updated"] = _feed_sessions(database, parser, whole(state.get("updated")) or 0)
        if new:
            state["created"] = new[-1].created
            cursor = replace(cursor, offset=new[-1].rowid, fingerprint=new[-1].id)
        cursor = replace(
            cursor,
            source=self.name,
            signature=None,
            state=state,
            skipped=cursor.skipped + sum(bool(row.line[1]) for row in new),
            typed=cursor.typed + sum(entry.role is Role.USER for entry in parser.entries),
        )
        return Chunk(
            agent=self.format.agent,
            cursor=cursor,
            size=size,
            entries=parser.entries,
            rewinds=parser.rewinds,
            titles=parser.titles,
            from_start=from_start,
            failures=parser.failures,
        )

    def _visit(self, path: str, query: Callable[["Connection"], _Result]) -> _Result:
        """Run `query` on one snapshot of the database.

        With no log beside it, opencode is not running. SQLite would make one even to read, so
        the file is then opened as immutable, and the result counts only if it stayed unchanged.
        """
        import sqlite3

        for _ in range(_ATTEMPTS):
            before, at_rest = self.signature(path), not os.path.exists(path + "-wal")
            address = f"file:{quote(os.fsencode(path))}?mode=ro&immutable={int(at_rest)}"
            try:
                with closing(sqlite3.connect(address, uri=True, timeout=1)) as database:
                    database.text_factory = lambda data: data.decode(errors="replace")
                    database.execute("BEGIN")
                    result = query(database)
            except sqlite3.Error as error:
                if self.signature(path) == before:
                    raise UserError(f"{path}: not readable as opencode's: {error}") from error
            else:
                if not at_rest or self.signature(path) == before:
                    return result
        raise UserError(f"{path}: changed during each of {_ATTEMPTS} attempts to read it")


def _applicable(database: "Connection", cursor: Cursor) -> Cursor:
    """The cursor, moved back if need be: an undo frees rowids, and a VACUUM renumbers them."""
    first = database.execute("SELECT id FROM part ORDER BY rowid LIMIT 1").fetchone()
    first_id = string(first[0]) if first else ""
    if cursor.state.get("first") != first_id:
        return Cursor(path=cursor.path, source=cursor.source, state={"first": first_id})
    last = database.execute("SELECT id FROM part WHERE rowid = ?", (cursor.offset,)).fetchone()
    if last == (cursor.fingerprint,):
        return cursor
    earlier = database.execute(
        "SELECT rowid, id FROM part WHERE rowid < ? AND time_created < ? ORDER BY rowid DESC",
        (cursor.offset, cursor.state.get("created", 0)),
    ).fetchone()
    rowid, part_id = earlier or (0, "")
    return replace(cursor, offset=rowid, fingerprint=string(part_id))


def _parts_after(database: "Connection", rowid: int) -> list[_Row]:
    rows, size = [], 0
    for values in database.execute(f"{_PARTS} WHERE part.rowid > ? ORDER BY 1", (rowid,)):
        rows.append(row := _row(*values))
        if (size := size + row.size) >= STRETCH:
            break
    return rows


def _row(rowid: int, part_id: object, created: object, *rest: object) -> _Row:
    *place, message, part = rest
    names = ("session_id", "parent_id", "directory", "session_created", "created")
    record = dict(zip(names, place, strict=True))
    record |= {"id": part_id, "message": _decoded(message), "part": _decoded(part)}
    line: Line = ((record,), "") if record["message"] and record["part"] else ((), DAMAGED)
    size = sum(len(data) for data in (message, part) if type(data) is bytes)
    return _Row(rowid, string(part_id), whole(created) or 0, size + 1, line)


def _decoded(data: object) -> Json:
    if type(data) is not bytes:
        return {}
    try:
        return table(decode_json(data))
    except ValueError:
        return next(iter(salvage(data).records), {})


def _feed_sessions(database: "Connection", parser: Parser, since: int) -> int:
    """Titles and undos of the sessions that changed. Returns the time of the latest change."""
    names = ("session_id", "parent_id", "title", "updated", "undone_from")
    for values in database.execute(_SESSIONS, (since,)):
        session = dict(zip(names, values, strict=True))
        parser.try_feed(session)
        since = max(since, whole(session["updated"]) or 0)
    return since
