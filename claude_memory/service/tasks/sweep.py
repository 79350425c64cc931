"""Ageing and tidying, in steps so small that a budget holds on any store."""

import os
import time
from collections import Counter
from collections.abc import AsyncIterator

import anyio

from claude_memory.contracts.maintenance import SweepResult
from claude_memory.log import Event, log
from claude_memory.pipeline import kept_folds
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.facts import Status
from claude_memory.records.times import DAY, HOUR, Millis, now
from claude_memory.service.commit import commit
from claude_memory.service.context import Memory
from claude_memory.service.publish import refresh_snapshots
from claude_memory.service.redaction import check_redaction
from claude_memory.service.scrub import scrub, try_emptying_log
from claude_memory.service.tasks.staleness import mark_outdated_facts
from claude_memory.settings import Settings
from claude_memory.store import (
    change_log,
    cursors,
    facts,
    maintenance,
    messages,
    record_kinds,
    search_index,
    state,
)
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db

MESSAGES_IN_STEP = 1000
IDLE_SECONDS = 120
IDLE_BUDGET_SECONDS = 5
TIME_BETWEEN_SWEEPS = 6 * HOUR
LAST_SWEEP = "last sweep"


async def run_sweep(
    memory: Memory, budget_seconds: float, project_id: int | None = None
) -> SweepResult:
    start = time.monotonic()
    await memory.database.become_writer()
    done: Counter[str] = Counter()
    finished = True
    async for _ in _steps(memory, done, project_id):
        if time.monotonic() - start >= budget_seconds:
            finished = False
            break
    result: SweepResult = {
        "facts_expired": done["facts"],
        "messages_removed": done["messages"],
        "finished": finished,
        "seconds": round(time.monotonic() - start, 3),
    }
    log(Event.SWEEP_FINISHED, **result)
    return result


async def sweep_periodically(memory: Memory) -> None:
    """Each time that the store falls quiet, tidy what is due."""
    await scrub(memory, timeout=0)
    while True:
        await anyio.sleep(1)
        changed = memory.database.changed
        if not await try_emptying_log(memory.database):
            continue
        with anyio.move_on_after(IDLE_SECONDS):
            await changed.wait()
            continue
        await anyio.to_thread.run_sync(kept_folds.trim)
        await scrub(memory, timeout=0)
        await refresh_snapshots(memory)
        await check_redaction(memory, IDLE_BUDGET_SECONDS)
        if now() - await memory.database.read(state.get, LAST_SWEEP, 0) > TIME_BETWEEN_SWEEPS:
            await run_sweep(memory, IDLE_BUDGET_SECONDS)


async def _steps(memory: Memory, done: Counter[str], project: int | None) -> AsyncIterator[None]:
    """Yields between steps. Each is a transaction of its own, so it can stop at any of them."""
    database, settings, at = memory.database, memory.settings, now()
    await scrub(memory, timeout=0)
    await commit(memory, UnitOfWork.catch_up)
    for fold in sorted(await database.read(facts.folds_due, at)):
        if project in (None, fold.project_id):
            done["facts"] += await commit(memory, _expire, fold)
            yield
    while (removed := await database.write(_age_some, settings, at, project)) is not None:
        done["messages"] += removed
        yield
    obsolete = await database.read(change_log.obsolete)
    for start in range(0, len(obsolete), MESSAGES_IN_STEP):
        await database.write(change_log.remove, obsolete[start : start + MESSAGES_IN_STEP])
        yield
    while await database.write(search_index.merge_step):
        yield
    async for _ in mark_outdated_facts(memory, project):
        yield
    paths = list(await database.read(cursors.progress))
    gone = await anyio.to_thread.run_sync(lambda: [p for p in paths if not os.path.lexists(p)])
    await database.write(cursors.remove, gone)
    while await database.maintain(maintenance.incremental_vacuum):
        yield
    await database.write(state.remove, _aged_mark(project))
    if project is None:
        await database.write(state.put, LAST_SWEEP, at)
    await database.maintain(lambda db: maintenance.checkpoint_wal(db, timeout=0))


def _expire(work: UnitOfWork, fold: Fold) -> int:
    def expired(db: Db) -> int:
        return sum(fact.status is Status.EXPIRED for fact in facts.of_fold(db, fold))

    before = expired(work.db)
    work.invalidate([fold])
    return work.read(expired) - before


def _age_some(db: Db, settings: Settings, at: Millis, project: int | None) -> int | None:
    """Goes on from where the last sweep ran out of time. None when it has reached the end."""
    start, end = state.get(db, _aged_mark(project), 1), messages.last_seq(db) + 1
    if not (seqs := range(start, min(start + MESSAGES_IN_STEP, end))):
        return None
    days = settings.retention.routine_days, settings.retention.history_days
    routine, history = (at - count * DAY if count else 0 for count in days)
    ids = maintenance.aged(db, seqs, routine, history, project)
    record_kinds.expire_messages(db, ids)
    state.put(db, _aged_mark(project), seqs.stop)
    return len(ids)


def _aged_mark(project: int | None) -> str:
    return f"aged through, in {project or 'all'}"
