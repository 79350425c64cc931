"""Queries for ageing, erasing and checking the store, and for counting what it holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from claude_memory.records.evidence import Erased, Tombstone
from claude_memory.records.times import Millis
from claude_memory.store.connection import DamagedStoreError, Db, as_json

PAGES_AT_ONCE = 500


class ProjectSize(NamedTuple):
    sessions: int
    messages: int
    last_active: Millis | None


NOTHING = ProjectSize(0, 0, None)


def last_seq(db: Db) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM messages").fetchone()[0])


def count_messages(db: Db, project_id: int | None = None) -> int:
    if project_id is None:
        return int(db.execute("SELECT count(*) FROM messages").fetchone()[0])
    query = """SELECT count(*) FROM messages
               WHERE session IN (SELECT key FROM sessions WHERE project_id = ?)"""
    return int(db.execute(query, [project_id]).fetchone()[0])


def history_chars(db: Db, project_id: int | None = None) -> int:
    return int(
        db.execute(
            "SELECT total(chars) FROM sessions WHERE ?1 IS NULL OR project_id = ?1", [project_id]
        ).fetchone()[0]
    )


def project_sizes(db: Db) -> dict[int, ProjectSize]:
    rows = db.execute(
        """SELECT project_id, count(*), max(ended_at),
                  sum((SELECT count(*) FROM messages WHERE session = key))
           FROM sessions GROUP BY project_id"""
    )
    return {id: ProjectSize(sessions, messages, last) for id, sessions, last, messages in rows}


def source_sizes(db: Db) -> dict[str, int]:
    """Sessions are stored under their agent's name, so a second folder's are told by its files."""
    sizes = dict(map(tuple, db.execute("SELECT source, count(*) FROM sessions GROUP BY source")))
    for source, agent, count in db.execute(
        """SELECT c.source, s.source, count(DISTINCT s.key)
           FROM cursors c CROSS JOIN sessions s
               ON s.id = json_extract(CAST(c.state AS TEXT), '$.session')
           WHERE c.source NOT IN (SELECT value FROM json_each(?)) GROUP BY 1, 2""",
        [as_json(list(sizes))],
    ).fetchall():
        sizes[source], sizes[agent] = count, max(sizes[agent] - count, 0)
    return sizes


def aged(
    db: Db, seqs: range, routine_before: Millis, history_before: Millis, project_id: int | None
) -> list[str]:
    """Old messages that no claim needs, as its receipt or as the proposal that it accepted."""
    rows = db.execute(
        """SELECT id FROM messages m WHERE seq >= ?1 AND seq < ?2
           AND (?5 IS NULL OR project_id = ?5)
           AND (at < ?4 OR at < ?3 AND tool_kind IN ('read', 'search') AND NOT tool_failed)
           AND NOT EXISTS (SELECT 1 FROM claims WHERE message_id = m.id)
           AND NOT (role = 'assistant' AND EXISTS (SELECT 1 FROM claims WHERE message_id = (
               SELECT id FROM messages WHERE session = m.session AND role != 'tool'
               AND (at, seq) > (m.at, m.seq) ORDER BY at, seq LIMIT 1)))""",
        [seqs.start, seqs.stop, routine_before, history_before, project_id],
    )
    return [row[0] for row in rows]


def message_ids(
    db: Db, until: Millis, *, session_id: str | None = None, project_id: int | None = None
) -> list[str]:
    """Those of one session, or of one project."""
    column, value = ("s.id", session_id) if session_id else ("m.project_id", project_id)
    rows = db.execute(
        f"""SELECT m.id FROM messages m JOIN sessions s ON s.key = m.session
            WHERE {column} = ? AND m.at <= ?""",
        [value, until],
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
           AND m.via IN ('summary', 'observation')""",
        [as_json(list(session_ids))],
    )
    return [row[0] for row in rows]


def folders_of(db: Db, project_ids: Iterable[int]) -> dict[str, int]:
    """The roots of these projects and the folders that they were worked on in, with their ids."""
    rows = db.execute(
        """SELECT root, id FROM projects WHERE id IN (SELECT value FROM json_each(?1))
           UNION SELECT path, project_id FROM folders
           WHERE project_id IN (SELECT value FROM json_each(?1))""",
        [as_json(list(project_ids))],
    )
    return dict(map(tuple, rows))


def purges(db: Db) -> list[Tombstone]:
    rows = db.execute("SELECT kind, id, at FROM tombstones WHERE kind != 'aged'")
    return [Tombstone(Erased(kind), id, at) for kind, id, at in rows]


def give_back_space(db: Db) -> bool:
    """Outside a transaction. Frees some pages, and says whether there are more."""
    before = db.execute("PRAGMA freelist_count").fetchone()[0]
    db.executescript(f"PRAGMA incremental_vacuum({PAGES_AT_ONCE})")
    return bool(0 < db.execute("PRAGMA freelist_count").fetchone()[0] < before)


def empty_log(db: Db, patience: Millis) -> bool:
    """Outside a transaction. Fails if a reader holds an old snapshot for longer than `patience`."""
    usual = db.execute("PRAGMA busy_timeout").fetchone()[0]
    db.execute(f"PRAGMA busy_timeout = {int(patience)}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual}")


def rewrite_file(db: Db) -> None:
    """Outside a transaction. Moving rows can leave copies in a page that deleting never zeroes."""
    db.execute("PRAGMA temp_store = FILE")
    try:
        db.execute("VACUUM")
    finally:
        db.execute("PRAGMA temp_store = MEMORY")


def require_intact(db: Db, path: Path) -> None:
    """Reads the whole database."""
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise DamagedStoreError(path)
