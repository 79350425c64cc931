"""The clues table: what each project's transcripts have shown about its repository."""

from collections.abc import Iterable, Iterator

from claude_memory.records.clues import ClueKind, ProjectClue
from claude_memory.store import state
from claude_memory.store.connection import Db, as_json


def add(db: Db, clues: Iterable[ProjectClue]) -> None:
    rows = [(id, str(kind), digest) for id, kind, digest in clues]
    query = "INSERT OR IGNORE INTO clues (project_id, kind, digest) VALUES (?, ?, ?)"
    if rows and db.executemany(query, rows).rowcount:
        state.put(db, state.JOINS_OUTDATED, True)


def count(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM clues").fetchone()[0])


def relevant(db: Db) -> list[ProjectClue]:
    """All but the commits that only one project has shown."""
    rows = db.execute(
        """SELECT project_id, kind, digest FROM clues
           WHERE kind NOT IN ('commit_made', 'commit_listed') OR digest IN (
               SELECT digest FROM clues GROUP BY digest HAVING min(project_id) < max(project_id))"""
    )
    return [ProjectClue(id, ClueKind(kind), digest) for id, kind, digest in rows]


def any_shown(db: Db, digests: Iterable[str]) -> bool:
    query = "SELECT 1 FROM clues WHERE digest IN (SELECT value FROM json_each(?))"
    return db.execute(query, [as_json(list(digests))]).fetchone() is not None


def of_projects(db: Db, ids: Iterable[int]) -> Iterator[ProjectClue]:
    """In the order of `ids`."""
    rows = db.execute(
        """SELECT project_id, kind, digest FROM clues JOIN json_each(?) AS ids ON value = project_id
           ORDER BY ids.key, kind, digest""",
        [as_json(list(ids))],
    )
    return (ProjectClue(id, ClueKind(kind), digest) for id, kind, digest in rows)
