"""What must not be stored again: text-free tombstones, and the times when capture was paused."""

from collections.abc import Iterable

from claude_memory.records.evidence import Erased, Pause, Tombstone
from claude_memory.records.times import Millis
from claude_memory.store.connection import Db, as_json


def add(db: Db, tombstones: Iterable[Tombstone]) -> None:
    rows = [(stone.id, stone.kind.value, stone.at) for stone in tombstones]
    db.executemany(
        """INSERT INTO tombstones VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET at = max(at, excluded.at)""",
        rows,
    )
    untitled = [(id,) for id, kind, _ in rows if kind == Erased.TITLE]
    db.executemany("UPDATE sessions SET title = NULL WHERE id = ?", untitled)


def among(db: Db, ids: Iterable[str]) -> list[tuple[str, Erased]]:
    rows = db.execute(
        "SELECT id, kind FROM tombstones WHERE id IN (SELECT value FROM json_each(?))",
        [as_json(list(ids))],
    )
    return [(id, Erased(kind)) for id, kind in rows]


def of_scopes(db: Db) -> dict[str, Millis]:
    """Until when each purged session and project is erased."""
    rows = db.execute("SELECT id, at FROM tombstones WHERE kind IN ('session', 'project')")
    return dict(map(tuple, rows))


def pauses(db: Db) -> list[Pause]:
    return [Pause(*row) for row in db.execute("SELECT start, end FROM pauses ORDER BY start")]


def open_pause(db: Db) -> Pause | None:
    return next((pause for pause in pauses(db) if pause.end is None), None)


def put_pause(db: Db, pause: Pause) -> None:
    db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", [pause.start, pause.end])
