"""Operations that pause and resume capture."""

from claude_memory.contracts.pausing import PAUSE, RESUME, PauseResult, ResumeResult
from claude_memory.records.times import now, to_iso
from claude_memory.records.tombstones import Pause
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.capture import ingest
from claude_memory.store import pauses
from claude_memory.store.connection import Db
from claude_memory.watchers.catalog import configured_sources
from claude_memory.watchers.formats import cursor

CURSOR = cursor.FORMAT.agent


@implements(PAUSE)
async def pause(memory: Memory, caller: Caller) -> PauseResult:
    """Nothing that is said from now until `resume` is ever stored."""
    await _read_timeless_logs(memory)
    started = await memory.database.write(_pause)
    await memory.database.read(pauses.save_copy, memory.settings.data)
    return {"paused": True, "since": to_iso(started.start)}


@implements(RESUME)
async def resume(memory: Memory, caller: Caller) -> ResumeResult:
    await _read_timeless_logs(memory)
    was_paused = await memory.database.write(_resume)
    await memory.database.read(pauses.save_copy, memory.settings.data)
    return {"paused": False, "was_paused": was_paused}


async def _read_timeless_logs(memory: Memory) -> None:
    """Ingest sources that may lack timestamps, since only reading now can date their turns."""
    timeless = [CURSOR] + [
        t.get("name") for t in memory.settings.sources if t.get("format", CURSOR) == CURSOR
    ]
    for source in configured_sources(memory.settings)[0]:
        if source.name in timeless:
            await ingest(memory, Caller(), source=source.name)


def _pause(db: Db) -> Pause:
    pauses.put_pause(db, current := pauses.open_pause(db) or Pause(now()))
    return current


def _resume(db: Db) -> bool:
    if current := pauses.open_pause(db):
        pauses.put_pause(db, Pause(current.start, max(current.start, now())))
    return current is not None
