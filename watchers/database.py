"""Follows an agent's SQLite database from a cursor, in short read-only transactions.

A `DatabaseFormat` lists the tables that hold the conversation. Their rows are read in the order of
their rowid, for want of an index on time, and each is fed to the parser as one record. A row for
which the parser returns UNFINISHED is fed again on each visit.
"""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from copy import copy, deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeVar
from urllib.parse import quote

from claude_memory.errors import UserError
from claude_memory.records.text import Json
from claude_memory.records.times import MINUTE, Millis
from claude_memory.records.transcripts import Chunk, Cursor, FileStat
from claude_memory.watchers.bounded_json import decode_json
from claude_memory.watchers.format import Format
from claude_memory.watchers.json_values import string, table, timestamp, whole
from claude_memory.watchers.parser import MAX_PENDING, Parser, count_prompts
from claude_memory.watchers.salvage import salvage
from claude_memory.watchers.saved_commands import saved_templates
from claude_memory.watchers.source import Source
from claude_memory.watchers.tail import DAMAGED, MAX_LINE, STRETCH, Line
from claude_memory.watchers.transcript_files import file_signature, open_regular

if TYPE_CHECKING:
    from sqlite3 import Connection

_Result = TypeVar("_Result")

UNFINISHED = "still being written: it is read when it is complete"

_MAGIC = b"SQLite format 3\0"
_TALK_TABLE = re.compile(r"(?:^|_)(?:message|part|turn|chat|conversation)s?(?:_?v?\d+)?$", re.I)
_TIME_COLUMN = re.compile(r"time|created", re.I)
_WATCH_NOTES = ("other_tables", "unread_rows")
_ATTEMPTS = 5
_COMMIT_NS = 25_000_000
"""A commit shows in the log's time a moment before it shows to readers."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table of messages, and the SQL expressions that make a record of each row."""

    name: str
    id: str
    """Tells a row from another that later gets its rowid. It is the record's `id`."""
    created: str
    """A number that grows with time."""
    columns: Mapping[str, str]
    """The record's plain fields."""
    objects: Mapping[str, str] = field(default_factory=dict)
    """The record's fields that hold a JSON object. A row that lacks one counts as damaged."""
    joins: str = ""
    needs: tuple[str, ...] = ()
    """The other tables that its SQL names. Without one of them, it is not read."""
    sessions: str = ""
    """A query for the sessions that changed after the time `?`. Each row is fed as a record, and
    has its time in the column `updated`."""


@dataclass(frozen=True)
class DatabaseFormat(Format):
    """The format of an agent that keeps its conversations in SQLite."""

    tables: tuple[Table, ...] = ()
    """Read in this order. Of several with one name, the first that the database suits is read."""


@dataclass
class _Position:
    """How far one table has been read. It is stored in the cursor's state."""

    first: str = ""
    """The id of the first row. If that changes, the rows were renumbered."""
    rowid: int = 0
    id: str = ""
    created: float = 0
    unfinished: dict[str, int] = field(default_factory=dict)
    """The rowids of the rows to read again, by id."""
    updated: int = 0
    """The latest change to a session."""


class _Row(NamedTuple):
    rowid: int
    id: str
    created: float
    size: int
    line: Line


@dataclass(frozen=True)
class DatabaseSource(Source):
    """A source whose transcript is a SQLite database, which many sessions share."""

    format: DatabaseFormat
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
        parser = self.format.parser()
        parser.templates = saved_templates(self.format)
        for followed in self._visit(path, self._tables_in):
            after = 0
            while rows := self._visit(path, partial(_rows_after, followed, after)):
                after = rows[-1].rowid
                yield from ((parser, row.line) for row in rows)

    def _read(self, path: str, cursor: Cursor | None) -> Generator[Chunk, None, None]:
        open_regular(path).close()  # for its errors, which say more than SQLite's
        signature = self.signature(path)
        if signature and abs(time.time_ns() - signature.modified_ns) < _COMMIT_NS:
            time.sleep(_COMMIT_NS / 1e9)
        start = cursor or Cursor(path=path, source=self.name)
        while (chunk := self._visit(path, partial(self._step, start))).size >= STRETCH:
            start = chunk.cursor
            yield chunk
        yield replace(chunk, cursor=replace(chunk.cursor, signature=signature))

    def _tables_in(self, database: "Connection") -> list[Table]:
        present, found = _table_names(database), dict[str, Table]()
        for each in self.format.tables:
            if present.issuperset((each.name, *each.needs)):
                found.setdefault(each.name, each)
        return list(found.values())

    def _step(self, cursor: Cursor, database: "Connection") -> Chunk:
        """Read about STRETCH bytes of rows."""
        tables = self._tables_in(database)
        parser, stored = self._resume(cursor)
        positions = {t.name: _applicable(database, t, stored.get(t.name)) for t in tables}
        from_start = not any(position.rowid for position in positions.values())
        if from_start:
            cursor, parser = Cursor(path=cursor.path, source=self.name), self.format.parser()
        parser.templates = saved_templates(self.format)
        new: list[_Row] = []
        for followed in tables:
            if sum(row.size for row in new) < STRETCH:
                new += _feed_table(database, followed, positions[followed.name], parser)
        state = parser.notes() | {"tables": {n: asdict(p) for n, p in positions.items()}}
        if sum(row.size for row in new) < STRETCH:
            latest = max((timestamp(p.created) or 0 for p in positions.values()), default=0)
            sizes = None if new else cursor.state.get("other_tables")
            others = _table_names(database) - {*positions, *(n for t in tables for n in t.needs)}
            state["other_tables"], gained = _growth(database, others, sizes, latest)
            state["unread_rows"] = gained if tables else len(others)
        cursor = Cursor(
            path=cursor.path,
            source=self.name,
            offset=sum(position.rowid for position in positions.values()),
            fingerprint=" ".join(position.id for position in positions.values()),
            state=state,
            pending=parser.pending,
            skipped=cursor.skipped + sum(bool(row.line[1]) for row in new),
            typed=cursor.typed + count_prompts(parser.entries),
        )
        return Chunk(
            agent=self.format.agent,
            cursor=cursor,
            size=sum(row.size for row in new),
            entries=parser.entries,
            rewinds=parser.rewinds,
            titles=parser.titles,
            from_start=from_start,
            failures=parser.failures,
            authors=parser.authors,
        )

    def _resume(self, cursor: Cursor) -> tuple[Parser, dict[str, _Position]]:
        notes = {k: deepcopy(v) for k, v in cursor.state.items() if k not in _WATCH_NOTES}
        try:
            positions = {name: _Position(**kept) for name, kept in notes.pop("tables", {}).items()}
            parser = self.format.parser(**notes)
        except TypeError:  # the notes of another version
            return self.format.parser(), {}
        parser.pending = {key: copy(entry) for key, entry in cursor.pending.items()}
        return parser, positions

    def _visit(self, path: str, query: Callable[["Connection"], _Result]) -> _Result:
        """Run `query` on one snapshot of the database.

        With no log beside it, the agent is not running. SQLite would make one even to read, so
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
                    raise UserError(f"{path}: not readable as {self.name}'s: {error}") from error
            else:
                if not at_rest or self.signature(path) == before:
                    return result
        raise UserError(f"{path}: changed during each of {_ATTEMPTS} attempts to read it")


def _table_names(database: "Connection") -> set[str]:
    rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in rows}


def _growth(
    database: "Connection", others: set[str], sizes: Mapping[str, int] | None, latest: Millis
) -> tuple[dict[str, int], int]:
    """Detects a conversation that has moved to a table which is not followed.

    `sizes` has those tables' numbers of rows when the followed ones last grew, at time `latest`,
    or is None if that is now. Returns those numbers, and how many rows were gained since.
    """
    before, gained = {}, 0
    for name in filter(_TALK_TABLE.search, others):
        quoted = name.replace('"', '""')
        columns = [row[1] for row in database.execute(f'PRAGMA table_info("{quoted}")')]
        times = [c for c in columns if _TIME_COLUMN.search(c) and c.isidentifier()] or ["NULL"]
        query = f'SELECT count(*), max({times[0]}) FROM "{quoted}"'
        size, newest = database.execute(query).fetchone()
        is_ahead = (timestamp(newest) or 0) > latest + MINUTE
        before[name] = (0 if is_ahead else size) if sizes is None else sizes.get(name, 0)
        gained += max(size - before[name], 0)
    return before, gained


def _applicable(database: "Connection", followed: Table, position: _Position | None) -> _Position:
    """The position, moved back if need be: an undo frees rowids, and a VACUUM renumbers them."""

    def find(condition: str, *values: object) -> tuple[int, str]:
        query = f"SELECT rowid, {followed.id} FROM {followed.name} WHERE {condition} LIMIT 1"
        rowid, row_id = database.execute(query, values).fetchone() or (0, "")
        return rowid, string(str(row_id))

    first = find("true ORDER BY rowid")[1]
    if position is None or position.first != first:
        return _Position(first)
    if find("rowid = ?", position.rowid)[1] != position.id:
        earlier = f"rowid < ? AND {followed.created} < ? ORDER BY rowid DESC"
        position.rowid, position.id = find(earlier, position.rowid, position.created)
    return position


def _feed_table(
    database: "Connection", followed: Table, position: _Position, parser: Parser
) -> list[_Row]:
    """Feed the rows that were unfinished or are new, and move `position`. Returns the new ones."""
    again = [
        row
        for rowid in position.unfinished.values()
        if rowid <= position.rowid
        for row in _select(database, followed, "=", rowid)
        if row.id in position.unfinished
    ]
    new = _rows_after(followed, position.rowid, database)
    unfinished = [
        (row.id, row.rowid)
        for row in again + new
        for record in row.line[0]
        if parser.try_feed(record) is UNFINISHED
    ]
    position.unfinished = dict(unfinished[-MAX_PENDING:])
    if new:
        position.rowid, position.id, position.created = new[-1][:3]
    if followed.sessions and sum(row.size for row in new) < STRETCH:
        changed = database.execute(followed.sessions, (position.updated,))
        names = [column[0] for column in changed.description]
        unused = parser.unused_records  # A session without a title says nothing of the format.
        for values in changed:
            parser.try_feed(session := dict(zip(names, values, strict=True)))
            position.updated = max(position.updated, whole(session["updated"]) or 0)
        parser.unused_records = unused
    return new


def _rows_after(followed: Table, rowid: int, database: "Connection") -> list[_Row]:
    rows, size = [], 0
    for row in _select(database, followed, ">", rowid):
        rows.append(row)
        if (size := size + row.size) >= STRETCH:
            break
    return rows


def _select(database: "Connection", followed: Table, operator: str, rowid: int) -> Iterator[_Row]:
    objects = (f"substr(CAST({sql} AS BLOB), 1, {MAX_LINE})" for sql in followed.objects.values())
    selected = ", ".join([followed.id, followed.created, *followed.columns.values(), *objects])
    query = f"""SELECT {followed.name}.rowid, {selected} FROM {followed.name} {followed.joins}
                WHERE {followed.name}.rowid {operator} ? ORDER BY 1"""
    for number, row_id, created, *values in database.execute(query, (rowid,)):
        record = dict(zip([*followed.columns, *followed.objects], values, strict=True))
        record |= {name: _decoded(record[name]) for name in followed.objects}
        record["id"] = string(str(row_id))
        line: Line = ((record,), "") if all(map(record.get, followed.objects)) else ((), DAMAGED)
        size = 1 + sum(len(value) for value in values if isinstance(value, bytes | str))
        yield _Row(
            number, record["id"], created if type(created) in (int, float) else 0, size, line
        )


def _decoded(data: object) -> Json:
    if type(data) is not bytes:
        return {}
    try:
        return table(decode_json(data))
    except ValueError:
        return next(iter(salvage(data).records), {})
