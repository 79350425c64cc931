"""The project in which each message or claim arose, where a join has moved it to another.

A split moves it back. A project's purge covers only what arose in it, so a join lifts no
tombstone, and purges and joins give the same result in any order.
"""

from collections.abc import Iterable

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.store.connection import Db, as_json


def origin_of(db: Db, key: str, holder: int) -> int | None:
    """None if it was moved by a release that did not note from where."""
    row = db.execute(
        """SELECT o.project_id, coalesce(p.merged_into, p.id)
           FROM origins o LEFT JOIN projects p ON p.id = o.project_id WHERE o.id = ?""",
        [key],
    ).fetchone()
    origin: int | None = row[0] if row and holder and row[1] in (holder, None) else holder
    return origin


def key_of(record: Message | Claim) -> str:
    """A claim arose where its message did."""
    return record.id if isinstance(record, Message) else record.message_id or record.id


def add(db: Db, origins: Iterable[tuple[str, int | None]]) -> None:
    db.execute(
        """INSERT OR IGNORE INTO origins (id, project_id)
           SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)""",
        [as_json(list(origins))],
    )


def fill_in(db: Db, messages: Iterable[Message]) -> None:
    """Take the origins that a release did not note from messages that are read again."""
    if db.execute("SELECT 1 FROM origins WHERE project_id IS NULL").fetchone():
        db.executemany(
            "UPDATE origins SET project_id = ? WHERE id = ? AND project_id IS NULL",
            [(message.project_id, message.id) for message in messages],
        )


def add_all_of(db: Db, holder: int) -> None:
    """Note what arose in a project itself, before any of what it holds is moved."""
    # A correction with no message arose where the statement that it repeats did.
    db.execute(
        """INSERT OR IGNORE INTO origins (id, project_id)
           SELECT c.id, o.project_id FROM claims c
           JOIN claims said ON said.project_id = ?1 AND said.act = 'state'
               AND json_extract(said.statement, '$.quote') = json_extract(c.statement, '$.quote')
           JOIN origins o ON o.id = coalesce(said.message_id, said.id)
           WHERE c.project_id = ?1 AND c.act != 'state' AND c.message_id IS NULL""",
        [holder],
    )
    db.execute(
        """INSERT OR IGNORE INTO origins (id, project_id)
           SELECT id, ?1 FROM messages WHERE project_id = ?1
           UNION SELECT coalesce(message_id, id), ?1 FROM claims WHERE project_id = ?1""",
        [holder],
    )


def message_times(db: Db, project_id: int, until: int) -> list[tuple[str, int]]:
    """The id and time of each message that a project holds from up to `until`."""
    query = "SELECT id, at FROM messages WHERE project_id = ? AND at <= ?"
    return list(map(tuple, db.execute(query, [project_id, until])))
