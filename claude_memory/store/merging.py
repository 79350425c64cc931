"""What an import needs of the store, beyond what capture does."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from claude_memory.records.evidence import Title, Tombstone
from claude_memory.store.connection import Db, as_json


@contextmanager
def rehearsal(db: Db) -> Iterator[None]:
    """Take back all that the block writes. If it fails, the transaction around it does that."""
    db.execute("SAVEPOINT rehearsal")
    yield
    db.execute("ROLLBACK TO rehearsal")
    db.execute("RELEASE rehearsal")


def titles_of(db: Db, session_ids: Iterable[str]) -> list[Title]:
    rows = db.execute(
        """SELECT id, title FROM sessions
           WHERE title IS NOT NULL AND id IN (SELECT value FROM json_each(?))""",
        [as_json(list(session_ids))],
    )
    return [Title(*row) for row in rows]


def has_prompts_from_elsewhere(db: Db, session_id: str, source: str) -> bool:
    found = db.execute(
        """SELECT 1 FROM sessions s JOIN messages m ON m.session = s.key
           WHERE s.id = ? AND s.source != ? AND m.role = 'user'""",
        [session_id, source],
    )
    return found.fetchone() is not None


def remove_projects(db: Db, ids: Iterable[int]) -> None:
    """Only for those that hold nothing."""
    listed = [as_json(list(ids))]
    db.execute("DELETE FROM folders WHERE project_id IN (SELECT value FROM json_each(?))", listed)
    db.execute("DELETE FROM projects WHERE id IN (SELECT value FROM json_each(?))", listed)


def new_tombstones(db: Db, stones: Sequence[Tombstone]) -> list[Tombstone]:
    """Those that are not held, or that reach further than the held one."""
    rows = db.execute(
        "SELECT kind, id, at FROM tombstones WHERE id IN (SELECT value FROM json_each(?))",
        [as_json([stone.id for stone in stones])],
    )
    held = {(kind, id): at for kind, id, at in rows}
    return [stone for stone in stones if stone.at > held.get((stone.kind, stone.id), -1)]
