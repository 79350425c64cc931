"""Distills the stored history again, once, after an upgrade has changed the local distiller."""

from claude_memory.pipeline.distill.local import VERSION
from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.service.commit import commit
from claude_memory.service.context import Memory
from claude_memory.store import messages, state
from claude_memory.store.connection import Db

SESSIONS_IN_STEP = 5
DISTILLER = "distiller"
"""The version that has read every session, or is reading, and the last session that it read."""


async def redistill_after_upgrade(memory: Memory) -> None:
    """Works in short transactions with a checkpoint, so capture goes on and a restart resumes."""
    if (waiting := await memory.database.read(_waiting)) is None:
        return
    for start in range(0, len(waiting), SESSIONS_IN_STEP):
        await commit(memory, _step, waiting[start : start + SESSIONS_IN_STEP])
    await memory.database.write(state.put, DISTILLER, [VERSION, None])


def _waiting(db: Db) -> list[str] | None:
    version, last = state.get(db, DISTILLER, [0, None])
    if version == VERSION and last is None:
        return None
    return sorted(id for id in messages.session_ids(db) if version != VERSION or id > last)


def _step(work: UnitOfWork, session_ids: list[str]) -> None:
    redistill(work, session_ids, keep_on_bug=True)
    state.put(work.db, DISTILLER, [VERSION, session_ids[-1]])
