"""Moves records between projects, after a join or a split."""

from typing import NamedTuple

from claude_memory.records.copying import in_project
from claude_memory.store import messages, search_index
from claude_memory.store.connection import Db, as_json

_ARISEN = """SELECT id FROM origins
             WHERE coalesce(project_id, :source) IN (SELECT value FROM json_each(:parts))"""
"""What has no known origin stays with the project that held it."""


class Move(NamedTuple):
    """What arose in the projects `parts` passes from the holder `source` to `target`."""

    source: int
    target: int
    parts: list[int]

    @property
    def values(self) -> dict[str, object]:
        return {"source": self.source, "target": self.target, "parts": as_json(self.parts)}


def move_messages(db: Db, move: Move) -> None:
    """A session goes along with its latest message."""
    query = f"SELECT id FROM messages WHERE id IN ({_ARISEN}) AND project_id = :source"
    ids = [row[0] for row in db.execute(query, move.values)]
    listed = "IN (SELECT value FROM json_each(?1))"
    for start in range(0, len(ids), messages.ROWS_AT_ONCE):
        some = as_json(ids[start : start + messages.ROWS_AT_ONCE])
        rows = db.execute(f"{messages.SELECT} WHERE m.id {listed}", [some])
        numbered = [(row["seq"], messages.from_row(row)) for row in rows]
        search_index.remove(db, numbered)
        db.execute(f"UPDATE messages SET project_id = ?2 WHERE id {listed}", [some, move.target])
        search_index.add(db, [(seq, in_project(m, move.target)) for seq, m in numbered])
    db.execute(
        """UPDATE sessions SET project_id = (
               SELECT project_id FROM messages WHERE session = key ORDER BY at DESC, seq DESC)
           WHERE project_id = ?""",
        [move.source],
    )


def move_claims(db: Db, move: Move) -> None:
    db.execute(
        f"""UPDATE OR REPLACE claims SET project_id = :target
            WHERE project_id = :source AND coalesce(message_id, id) IN ({_ARISEN})""",
        move.values,
    )
