"""Queries about what agents write down."""

from claude_memory.records.claims import Trust, note_prefix
from claude_memory.records.messages import Message
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.times import Millis
from claude_memory.store import messages
from claude_memory.store.connection import Db


def noted_by(db: Db, view: View, agent: str) -> frozenset[str]:
    """The ids of the active facts that began as the agent's notes, and that no person backs."""
    rows = db.execute(
        """SELECT id FROM facts
           WHERE project_id IN (?, ?) AND status = 'active' AND trust < ?
           AND instr(json_extract(statement, '$.quote'), ?) = 1""",
        [view.project_id, GLOBAL, Trust.TYPED, note_prefix(agent)],
    )
    return frozenset(row[0] for row in rows)


def request_before(db: Db, session_id: str, at: Millis) -> Message | None:
    """What the user had last typed in a session, which may have asked for a note."""
    condition = """s.id = ? AND m.at <= ? AND m.role = 'user' AND m.via = 'direct'
                   ORDER BY m.at DESC, m.seq DESC LIMIT 1"""
    return next(messages.select(db, condition, [session_id, at]), None)
