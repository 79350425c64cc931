"""The two ways to work through the queue: in the background, and because a person asked."""

from collections.abc import Callable
from dataclasses import replace

import anyio

from claude_memory.pipeline.llm.backend import BusyError
from claude_memory.pipeline.llm.queue import Selection, next_batch
from claude_memory.pipeline.llm.worker import Tally, Worker
from claude_memory.records.times import DAY, SECOND, Millis, now, to_iso
from claude_memory.settings import LiveSettings, Settings
from claude_memory.store import llm_budget
from claude_memory.store.database import Database

TIMEOUT = 20 * SECOND
"""The longest that `distill` waits for a busy server."""
MAX_BUSY_IN_A_ROW = 3


async def run_in_background(
    database: Database, settings: LiveSettings, sending: anyio.Lock
) -> Millis | None:
    """Read what is due. Returns when a hold or the cap ends, if that is what stopped it."""
    worker = Worker(database, settings)
    while not worker.tally.capped:
        async with sending:
            if not (current := _usable(settings)):
                return None
            hold = await database.read(llm_budget.hold, current.model)
            if hold and (hold.until is None or hold.until > now()):
                return hold.until
            batch, _ = await database.read(next_batch, current, Selection(), now())
            if batch is None:
                return None
            await worker.send(batch, current.model)
    return (now() // DAY + 1) * DAY


async def run_on_request(
    database: Database,
    settings: LiveSettings,
    selection: Selection,
    report: Callable[[int, int], None],
) -> Tally:
    """Read the selection now, whatever failed before, unless a server has said to wait."""
    worker, busy, total = Worker(database, settings), 0, 0
    hold = await database.read(llm_budget.hold, settings().model)
    if hold and hold.retry_at > now() + TIMEOUT:
        return Tally(
            problem=f"{hold.problem}, and asked for no call before {to_iso(hold.retry_at)}"
        )
    await _sleep_until(hold.retry_at if hold else 0)
    await database.write(llm_budget.lift_hold)
    failed: dict[str, str] = {}
    while not worker.tally.capped and (current := _usable(settings)):
        batch, due = await database.read(next_batch, current, selection, now())
        report((total := max(total, due)) - due, total)
        if batch is None:
            break
        error = await worker.send(batch, current.model)
        if not worker.tally.capped:
            failed |= {turn.id: str(error or "") for turn in batch.turns}
        busy = busy + 1 if isinstance(error, BusyError) else 0
        if hold := await database.read(llm_budget.hold, current.model):
            if hold.until is None or hold.until > now() + TIMEOUT or busy == MAX_BUSY_IN_A_ROW:
                return replace(worker.tally, problem=hold.problem)
            await _sleep_until(hold.until)
    return replace(
        worker.tally, problem=settings.error or next(filter(None, failed.values()), None)
    )


def _usable(settings: LiveSettings) -> Settings | None:
    """A file that cannot be read may hold a new exclusion, so nothing is sent until it can."""
    current = settings()
    return None if current.model.backend == "off" or settings.error else current


async def _sleep_until(at: Millis) -> None:
    await anyio.sleep(max(at - now(), 0) / SECOND)
