"""The tombstones table: text-free records of what was erased and must not be stored again."""

from collections.abc import Iterable, Sequence

from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store.connection import Db, as_json


def add(db: Db, tombstones: Iterable[Tombstone]) -> None:
    rows = [(stone.id, stone.kind.value, stone.at) for stone in tombstones]
    db.executemany(
        """INSERT INTO tombstones (id, kind, at) VALUES (?, ?, ?)
           ON CONFLICT DO UPDATE SET at = max(at, excluded.at)""",
        rows,
    )
    untitled = [(id,) for id, kind, _ in rows if kind == TombstoneKind.TITLE]
    db.executemany("UPDATE sessions SET title = NULL WHERE id = ?", untitled)


def among(db: Db, ids: Iterable[str]) -> list[tuple[str, TombstoneKind]]:
    rows = db.execute(
        "SELECT id, kind FROM tombstones WHERE id IN (SELECT value FROM json_each(?))",
        [as_json(list(ids))],
    )
    return [(id, TombstoneKind(kind)) for id, kind in rows]


def untitled(db: Db, session_ids: Iterable[str]) -> set[str]:
    """Those whose title is withheld, because some of their words were."""
    return {id for id, kind in among(db, session_ids) if kind is TombstoneKind.TITLE}


def last_message_purge(db: Db) -> Millis:
    query = "SELECT coalesce(max(at), 0) FROM tombstones WHERE kind = 'message'"
    return int(db.execute(query).fetchone()[0])


def of_scopes(db: Db) -> dict[str, Millis]:
    """Until when each purged session and project is erased."""
    rows = db.execute("SELECT id, at FROM tombstones WHERE kind IN ('session', 'project')")
    return dict(map(tuple, rows))


def purges(db: Db) -> list[Tombstone]:
    rows = db.execute("SELECT kind, id, at FROM tombstones WHERE kind != 'aged'")
    return [Tombstone(TombstoneKind(kind), id, at) for kind, id, at in rows]


def new_tombstones(db: Db, stones: Sequence[Tombstone]) -> list[Tombstone]:
    """Those that are not held, or that reach further than the held one."""
    rows = db.execute(
        "SELECT kind, id, at FROM tombstones WHERE id IN (SELECT value FROM json_each(?))",
        [as_json([stone.id for stone in stones])],
    )
    held = {(kind, id): at for kind, id, at in rows}
    return [stone for stone in stones if stone.at > held.get((stone.kind, stone.id), -1)]
