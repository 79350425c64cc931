"""What the hooks look up in the middle of a conversation."""

from claude_memory.records.evidence import Message, View
from claude_memory.records.facts import Fact
from claude_memory.store import facts, messages
from claude_memory.store.connection import Db

_STANDING = "f.status = 'active' AND f.family = 'statements'"


def active_ids(db: Db, view: View) -> set[str]:
    query = f"SELECT id FROM facts f WHERE {facts.in_view(view)} AND {_STANDING}"
    return {row[0] for row in db.execute(query, {"project": view.project_id})}


def active_with(db: Db, view: View, text: str) -> list[Fact]:
    """The active facts whose sentence holds this text, most recently said first."""
    return facts.select(
        db,
        f"{facts.in_view(view)} AND {_STANDING} AND instr(f.text, :text) ORDER BY last_said DESC",
        {"project": view.project_id, "text": text},
    )


def last_prompt(db: Db, session_id: str) -> Message | None:
    condition = "s.id = ? AND m.role = 'user' ORDER BY m.at DESC, m.seq DESC LIMIT 1"
    return next(messages.select(db, condition, [session_id]), None)
