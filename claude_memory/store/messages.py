"""The messages table, with the sessions, titles and rewinds that go with it."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from itertools import chain
from typing import NamedTuple

import orjson

from claude_memory.records.messages import Message, Rewind, Role, Title, Tool, ToolKind, Via
from claude_memory.records.times import Millis
from claude_memory.records.work import Work, WorkKind
from claude_memory.store import lookup, search_index
from claude_memory.store.connection import Db, as_json, qualified
from claude_memory.store.tokenize import NO_WORDS, Words


class _Row(NamedTuple):
    """A message as its table holds it."""

    seq: int
    id: str
    session: int
    project_id: int
    role: str
    via: str
    at: Millis
    position: int
    branch: str | None
    replayed: int
    time_guessed: int
    tool_name: str | None
    tool_kind: str | None
    tool_failed: int | None
    tool_target: str | None
    source_id: str
    pasted: str | None
    text: str
    work_kind: str | None
    work_ref: str | None
    work_files: str | None
    work_replaces: str | None


REWOUND = """EXISTS (SELECT 1 FROM rewinds r
                     WHERE r.session_id = s.id AND r.position <= m.position AND r.at > m.at)"""
SELECT = f"""SELECT {qualified("m", _Row._fields)},
                    s.id AS session_id, s.source, {REWOUND} AS rewound
             FROM messages m JOIN sessions s ON s.key = m.session"""
"""Rows for `from_row`. Messages are `m` and sessions `s`."""

ROWS_AT_ONCE = 2000


def from_row(row: sqlite3.Row) -> Message:
    tool = row["tool_kind"] and Tool(
        row["tool_name"], ToolKind(row["tool_kind"]), row["tool_target"], bool(row["tool_failed"])
    )
    work = row["work_kind"] and Work(
        WorkKind(row["work_kind"]),
        row["work_ref"],
        tuple(orjson.loads(row["work_files"])),
        row["work_replaces"],
    )
    return Message(
        id=row["id"],
        source=row["source"],
        source_id=row["source_id"],
        session_id=row["session_id"],
        project_id=row["project_id"],
        role=Role(row["role"]),
        at=row["at"],
        text=row["text"],
        branch=row["branch"],
        via=Via(row["via"]),
        position=row["position"],
        tool=tool,
        work=work,
        pasted=tuple(map(tuple, orjson.loads(row["pasted"]))) if row["pasted"] else (),
        replayed=bool(row["replayed"]),
        time_guessed=bool(row["time_guessed"]),
        rewound=bool(row["rewound"]),
    )


def select(
    db: Db, condition: str, values: Sequence[object] | Mapping[str, object] = ()
) -> Iterator[Message]:
    return map(from_row, db.execute(f"{SELECT} WHERE {condition}", values))


def by_ids(db: Db, ids: Iterable[str]) -> list[Message]:
    return list(select(db, "m.id IN (SELECT value FROM json_each(?))", [as_json(list(ids))]))


def find(db: Db, prefix: str) -> Message | None:
    found = list(select(db, "m.id >= ? AND m.id < ? LIMIT 6", lookup.id_range(prefix)))
    return found[0] if lookup.only_one(prefix, [m.id for m in found], "message") else None


def find_session(db: Db, prefix: str) -> str | None:
    rows = db.execute(
        "SELECT id FROM sessions WHERE id >= ? AND id < ? LIMIT 6", lookup.id_range(prefix)
    )
    return lookup.only_one(prefix, [row[0] for row in rows], "session")


def session_ids(db: Db, project_id: int | None = None) -> list[str]:
    chosen = "true" if project_id is None else "project_id = :project"
    rows = db.execute(f"SELECT DISTINCT id FROM sessions WHERE {chosen}", {"project": project_id})
    return [row[0] for row in rows]


def of_session(db: Db, session_id: str) -> Iterator[Message]:
    return select(db, "s.id = ? ORDER BY m.at, m.seq", [session_id])


def reply_before(db: Db, session_id: str, at: Millis) -> Message | None:
    """What the assistant had just said, unless the person has spoken since."""
    found = select(
        db,
        """s.id = ? AND m.at <= ? AND m.role != 'tool' AND m.via IN ('direct', 'headless')
           ORDER BY m.at DESC, m.seq DESC LIMIT 1""",
        [session_id, at],
    )
    return next((m for m in found if m.role is Role.ASSISTANT), None)


def typed_since(db: Db, project_id: int, since: Millis) -> Iterator[Message]:
    """The project's typed turns that still stand, newest first."""
    return select(
        db,
        f"""s.project_id = ?1 AND s.ended_at >= ?2 AND m.at >= ?2
            AND m.role = 'user' AND m.via = 'direct' AND NOT {REWOUND} ORDER BY m.at DESC""",
        [project_id, since],
    )


def precedence(db: Db, ids: Iterable[str]) -> dict[str, tuple[bool, Millis]]:
    """`(replayed, at)` of each stored message. Of two copies, the lesser is the original."""
    rows = db.execute(
        "SELECT id, replayed, at FROM messages WHERE id IN (SELECT value FROM json_each(?))",
        [as_json(list(ids))],
    )
    return {id: (bool(replayed), at) for id, replayed, at in rows}


def insert(db: Db, messages: Sequence[Message], words: Words = NO_WORDS) -> None:
    """Store and index messages whose ids are not yet stored."""
    if not messages:
        return
    sessions = _open_sessions(db, messages)
    last = db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'messages'").fetchone()[0]
    numbered = list(enumerate(messages, (last or 0) + 1))
    _insert_rows(db, [_to_row(seq, m, sessions[m.session_id, m.source]) for seq, m in numbered])
    search_index.add(db, numbered, words)


def delete(db: Db, ids: Iterable[str]) -> None:
    listed = [as_json(list(ids))]
    rows = db.execute(f"{SELECT} WHERE m.id IN (SELECT value FROM json_each(?))", listed).fetchall()
    if not rows:
        return
    search_index.remove(db, [(row["seq"], from_row(row)) for row in rows])
    db.execute("DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))", listed)
    sessions = [as_json(list({row["session"] for row in rows}))]
    db.execute(
        """DELETE FROM sessions WHERE key IN (SELECT value FROM json_each(?))
           AND NOT EXISTS (SELECT 1 FROM messages WHERE session = sessions.key)""",
        sessions,
    )
    db.execute(
        """UPDATE sessions SET started_at = (SELECT min(at) FROM messages WHERE session = key),
                               ended_at = (SELECT max(at) FROM messages WHERE session = key),
                               chars = (SELECT sum(length(text)) FROM messages WHERE session = key)
           WHERE key IN (SELECT value FROM json_each(?))""",
        sessions,
    )


def add_rewinds(db: Db, rewinds: Iterable[Rewind]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO rewinds (session_id, position, at) VALUES (?, ?, ?)",
        map(astuple, rewinds),
    )


def set_titles(db: Db, titles: Iterable[Title]) -> None:
    db.executemany(
        """UPDATE sessions SET title = ?2 WHERE id = ?1
           AND NOT EXISTS (SELECT 1 FROM tombstones WHERE id = ?1 AND kind = 'title')""",
        map(astuple, titles),
    )


def _open_sessions(db: Db, messages: Sequence[Message]) -> dict[tuple[str, str], int]:
    groups: dict[tuple[str, str], list[Message]] = {}
    for message in messages:
        groups.setdefault((message.session_id, message.source), []).append(message)
    spans = [
        (
            session_id,
            source,
            max(reversed(group), key=lambda m: m.at).project_id,
            min(m.at for m in group),
            max(m.at for m in group),
            sum(len(m.text) for m in group),
        )
        for (session_id, source), group in groups.items()
    ]
    rows = db.execute(
        """INSERT INTO sessions (id, source, project_id, started_at, ended_at, chars)
           SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'),
                  json_extract(value, '$[2]'), json_extract(value, '$[3]'),
                  json_extract(value, '$[4]'), json_extract(value, '$[5]')
           FROM json_each(?) WHERE true
           ON CONFLICT DO UPDATE SET started_at = min(started_at, excluded.started_at),
                                     ended_at = max(ended_at, excluded.ended_at),
                                     project_id = iif(excluded.ended_at < ended_at,
                                                      project_id, excluded.project_id),
                                     chars = chars + excluded.chars
           RETURNING id, source, key""",
        [as_json(spans)],
    )
    return {(id, source): key for id, source, key in rows}


def _to_row(seq: int, message: Message, session: int) -> _Row:
    tool, work = message.tool, message.work
    return _Row(
        seq=seq,
        id=message.id,
        session=session,
        project_id=message.project_id,
        role=str(message.role),
        via=str(message.via),
        at=message.at,
        position=message.position,
        branch=message.branch,
        replayed=int(message.replayed),
        time_guessed=int(message.time_guessed),
        tool_name=tool.name if tool else None,
        tool_kind=str(tool.kind) if tool else None,
        tool_failed=int(tool.failed) if tool else None,
        tool_target=tool.target if tool else None,
        source_id=message.source_id,
        pasted=as_json(message.pasted) if message.pasted else None,
        text=message.text,
        work_kind=str(work.kind) if work else None,
        work_ref=work.ref if work else None,
        work_files=as_json(work.files) if work else None,
        work_replaces=work.replaces if work else None,
    )


def _insert_rows(db: Db, rows: Sequence[_Row]) -> None:
    # Many rows to a statement: each statement has to win the GIL back from the parsing thread.
    columns, slots = ", ".join(_Row._fields), f"({','.join('?' * len(_Row._fields))})"
    for start in range(0, len(rows), 100):
        some = rows[start : start + 100]
        values = list(chain.from_iterable(some))
        db.execute(
            f"INSERT INTO messages ({columns}) VALUES {','.join([slots] * len(some))}", values
        )


def last_seq(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM messages").fetchone()[0])


def message_ids(db: Db, session_id: str, until: Millis) -> list[str]:
    """The ids of a session's messages from up to `until`."""
    rows = db.execute(
        """SELECT m.id FROM messages m JOIN sessions s ON s.key = m.session
           WHERE s.id = ? AND m.at <= ?""",
        [session_id, until],
    )
    return [row[0] for row in rows]


def messages_holding(db: Db, text: str, project_id: int | None) -> list[str]:
    rows = db.execute(
        """SELECT id FROM messages
           WHERE (?2 IS NULL OR project_id = ?2) AND instr(lower(text), lower(?1))""",
        [text, project_id],
    )
    return [row[0] for row in rows]


def sessions_of(db: Db, message_ids: Iterable[str]) -> set[str]:
    rows = db.execute(
        """SELECT DISTINCT s.id FROM messages m JOIN sessions s ON s.key = m.session
           WHERE m.id IN (SELECT value FROM json_each(?))""",
        [as_json(list(message_ids))],
    )
    return {row[0] for row in rows}


def written_by_model(db: Db, session_ids: Iterable[str]) -> list[str]:
    rows = db.execute(
        """SELECT m.id FROM messages m JOIN sessions s ON s.key = m.session
           WHERE s.id IN (SELECT value FROM json_each(?))
           AND (m.via IN ('summary', 'observation') OR m.work_kind = 'summary')""",
        [as_json(list(session_ids))],
    )
    return [row[0] for row in rows]
