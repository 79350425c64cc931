"""The links table: the merges and splits that the user has asked for."""

from collections.abc import Iterable

from claude_memory.records.projects import Link
from claude_memory.store import state
from claude_memory.store.connection import Db


def add(db: Db, links: Iterable[Link]) -> None:
    """Of two links between the same projects the later is kept, or at one time the split."""
    db.executemany(
        """INSERT INTO links (source, target, joined, at) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET joined = excluded.joined, at = excluded.at
           WHERE (excluded.at, -excluded.joined) > (at, -joined)""",
        [link for link in links if link.source != link.target],
    )
    state.put(db, state.JOINS_OUTDATED, True)


def load(db: Db) -> list[Link]:
    rows = db.execute("SELECT source, target, joined, at FROM links")
    return [Link(source, target, bool(joined), at) for source, target, joined, at in rows]
