"""The project in which each session or claim arose, where a merge has moved it to another.

A project's purge covers only what arose in it. So a merge lifts no tombstone, and purges and
merges give the same result in any order.
"""

from collections.abc import Iterable

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.store.connection import Db


class Provenance:
    """The stored origins, read once."""

    def __init__(self, db: Db) -> None:
        rows = db.execute(
            """SELECT o.id, o.project_id, coalesce(p.merged_into, p.id)
               FROM origins o LEFT JOIN projects p ON p.id = o.project_id"""
        )
        self._found: dict[str, tuple[int | None, int | None]] = {
            id: (origin, holder) for id, origin, holder in rows
        }

    def of(self, record: Message | Claim) -> int | None:
        """None if it was moved by a release that did not note from where."""
        return self.of_key(key_of(record), record.project_id)

    def of_key(self, key: str, project_id: int) -> int | None:
        origin, holder = self._found.get(key, (project_id, project_id))
        return origin if project_id and holder in (project_id, None) else project_id


def key_of(record: Message | Claim) -> str:
    return record.session_id or record.id


def add(db: Db, origins: Iterable[tuple[str, int | None]]) -> None:
    db.executemany("INSERT OR IGNORE INTO origins (id, project_id) VALUES (?, ?)", origins)


def add_all_of(db: Db, project_id: int) -> None:
    """Note all that a project holds, before a merge moves it."""
    db.execute(
        """INSERT OR IGNORE INTO origins (id, project_id)
           SELECT id, ?1 FROM sessions WHERE project_id = ?1
           UNION SELECT coalesce(session_id, id), ?1 FROM claims WHERE project_id = ?1""",
        [project_id],
    )


def message_times(db: Db, project_id: int, until: int) -> list[tuple[str, str, int]]:
    """The id, session and time of each message that a project holds from up to `until`."""
    rows = db.execute(
        """SELECT m.id, s.id, m.at FROM messages m JOIN sessions s ON s.key = m.session
           WHERE m.project_id = ? AND m.at <= ?""",
        [project_id, until],
    )
    return list(map(tuple, rows))
