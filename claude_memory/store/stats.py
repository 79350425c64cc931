"""Counts and sizes of what the store holds."""

from typing import NamedTuple

import orjson

from claude_memory.records.projects import View
from claude_memory.records.times import DAY, Millis
from claude_memory.store.connection import Db, as_json


class ProjectSize(NamedTuple):
    """How much history a project has, and when it was last active."""

    sessions: int
    messages: int
    last_active: Millis | None


NOTHING = ProjectSize(0, 0, None)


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
        """SELECT project_id, count(DISTINCT session), count(*), max(at)
           FROM messages GROUP BY project_id"""
    )
    return {id: ProjectSize(*size) for id, *size in rows}


def files_by_project(db: Db) -> dict[int, list[str]]:
    """The paths that were read or edited in each project."""
    rows = db.execute(
        """SELECT project_id, json_group_array(DISTINCT tool_target) FROM messages
           WHERE tool_kind IN ('edit', 'read') GROUP BY project_id"""
    )
    return {id: orjson.loads(paths) for id, paths in rows}


def source_sizes(db: Db) -> dict[str, int]:
    """How much is stored from each source.

    Sessions are stored under their agent's name, so those of a second folder go by its files.
    """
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


def agents(db: Db) -> list[str]:
    return [row[0] for row in db.execute("SELECT DISTINCT source FROM sessions ORDER BY 1")]


def messages_by_day(db: Db, view: View, start: Millis, days: int) -> list[int]:
    # CROSS JOIN keeps the sessions outermost, so only the index of recent ones is read.
    rows = db.execute(
        """SELECT (m.at - :start) / :day, count(*)
           FROM sessions s CROSS JOIN messages m ON m.session = s.key
           WHERE (:everything OR s.project_id = :project) AND s.ended_at >= :start
           AND m.at >= :start GROUP BY 1""",
        {"start": start, "day": DAY, "everything": view.everything, "project": view.project_id},
    )
    counts = dict(map(tuple, rows))
    return [counts.get(day, 0) for day in range(days)]


def has_unread(db: Db, project_id: int, turns: int) -> bool:
    """Whether a project has at least this many typed turns that no model has read."""
    query = """SELECT 1 FROM sessions s
               CROSS JOIN messages m INDEXED BY messages_typed ON m.session = s.key
               LEFT JOIN model_turns t ON t.message_id = m.id
               WHERE s.project_id = ? AND m.role = 'user' AND m.via = 'direct' AND t.done IS NOT 1
               LIMIT 1 OFFSET ?"""
    return db.execute(query, [project_id, turns - 1]).fetchone() is not None


def session_counts(db: Db) -> dict[int, int]:
    """How many sessions each project has."""
    return dict(db.execute("SELECT project_id, count(*) FROM sessions GROUP BY project_id"))
