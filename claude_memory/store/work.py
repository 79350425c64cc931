"""Queries for work records: commits, pull requests, plans and the other kinds of `WorkKind`."""

from claude_memory.records.messages import Message
from claude_memory.records.work import WorkKind
from claude_memory.store import messages
from claude_memory.store.connection import Db, as_json

SUPERSEDED = """(m.work_kind IS 'todo' AND EXISTS (
    SELECT 1 FROM messages later INDEXED BY work_by_session
    WHERE later.session = m.session AND later.work_kind = 'todo'
    AND (later.at, later.seq) > (m.at, m.seq)))"""
"""Whether message `m` is a to-do list of which its session has a later version."""


def of_session(db: Db, session_id: str, *kinds: WorkKind) -> list[Message]:
    """A session's work records of these kinds, or of all, oldest first.

    Of its to-do list and of each pull request, only the latest version is given.
    A commit that was amended is left out.
    """
    found = list(
        messages.select(
            db,
            f"""s.id = ? AND m.work_kind IN (SELECT value FROM json_each(?)) AND NOT {SUPERSEDED}
                ORDER BY m.at, m.seq""",
            [session_id, as_json(kinds or list(WorkKind))],
        )
    )
    amended = {m.work.replaces for m in found if m.work and m.work.replaces}
    latest = {m.work.ref or m.id: m for m in found if m.work and m.work.ref not in amended}
    return sorted(latest.values(), key=lambda m: m.at)


def with_ref(db: Db, session_id: str, ref: str) -> Message | None:
    """A session's latest record of the commit with this hash, or the pull request at this URL."""
    condition = "s.id = ? AND m.work_kind IS NOT NULL AND m.work_ref = ? ORDER BY m.at DESC LIMIT 1"
    return next(messages.select(db, condition, [session_id, ref]), None)
