"""The two ways to work through the queue: in the background, and because a person asked."""

from collections.abc import Callable
from dataclasses import replace

import anyio

from claude_memory.pipeline.llm.backend import BusyError
from claude_memory.pipeline.llm.queue import Selection
from claude_memory.pipeline.llm.requests import next_batch
from claude_memory.pipeline.llm.worker import Tally, Worker
from claude_memory.records.times import DAY, SECOND, Millis, now, to_iso
from claude_memory.settings import LiveSettings, Settings
from claude_memory.store import llm_budget
from claude_memory.store.database import Database

TIMEOUT = 20 * SECOND
"""The longest that `distill` waits for a busy server."""
MAX_BUSY_IN_A_ROW = 3
BACKLOG_SHARE = 0.65
"""Once this share of the daily cap is spent, the service reads only new talk."""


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
            spent = await database.read(llm_budget.spent, now())
            selection = Selection(backlog=spent < current.model.daily_tokens * BACKLOG_SHARE)
            if (due := await database.read(next_batch, current, selection, now())) is None:
                return None
            await worker.send(due.batch, current.model)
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
        due = await database.read(next_batch, current, selection, now())
        left = due.turns_due if due else 0
        report((total := max(total, left)) - left, total)
        if due is None:
            break
        error = await worker.send(due.batch, current.model)
        if not worker.tally.capped:
            failed |= dict.fromkeys(due.batch.ticket.turns or [""], str(error or ""))
        busy = busy + 1 if isinstance(error, BusyError) else 0
        if hold := await database.read(llm_budget.hold, current.model):
            if hold.until is None or hold.until > now() + TIMEOUT or busy == MAX_BUSY_IN_A_ROW:
                return replace(worker.tally, problem=hold.problem)
            await _sleep_until(hold.until)
    return replace(
        worker.tally, problem=settings.error or next(filter(None, failed.values()), None)
    )


def _usable(settings: LiveSettings) -> Settings | None:
    """The settings, if anything may be sent: a file that cannot be read may hold an exclusion."""
    current = settings()
    return None if current.model.backend == "off" or settings.error else current


async def _sleep_until(at: Millis) -> None:
    await anyio.sleep(max(at - now(), 0) / SECOND)
