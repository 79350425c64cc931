"""The background task that distills with a model. With no back end, that code is not loaded."""

import anyio

from claude_memory.contracts.status import ModelStatus
from claude_memory.records.times import MINUTE, SECOND, Millis, now, to_iso, until_tick
from claude_memory.service.context import Memory
from claude_memory.store import llm_budget, llm_queue
from claude_memory.store.llm_budget import Hold

SETTINGS_SECONDS = 2
MAX_REST_SECONDS = 60
FAILURES_WORTH_TELLING = 3
WAIT_WORTH_TELLING = 5 * MINUTE


async def distill_in_background(memory: Memory) -> None:
    state = memory.llm
    while True:
        state.nudged = anyio.Event()
        settings, resume_at = memory.settings, None
        if settings.model.backend != "off":
            from claude_memory.pipeline.llm.runs import run_in_background

            resume_at = await run_in_background(
                memory.database, memory.live_settings, state.sending
            )
        with anyio.move_on_after(_rest_seconds(settings.model.idle_seconds, resume_at)):
            while memory.settings is settings and not state.nudged.is_set():
                with anyio.move_on_after(until_tick(SETTINGS_SECONDS)):
                    await state.nudged.wait()


async def queue_session(memory: Memory, session_id: str) -> None:
    """Have the model read a session's turns so far, without waiting for it to go idle."""
    if memory.settings.model.backend != "off":
        await memory.database.write(llm_queue.hurry, session_id, now())
        memory.llm.nudged.set()


async def model_status(memory: Memory) -> ModelStatus:
    settings = memory.settings
    model = settings.model
    waiting, parked, hold = 0, 0, None
    if model.backend != "off":
        from claude_memory.pipeline.llm.queue import Selection, count_unread

        waiting, parked = await memory.database.read(count_unread, settings, Selection())
        hold = await memory.database.read(llm_budget.hold, model)
    return {
        "backend": model.backend,
        "tokens_today": await memory.database.read(llm_budget.spent, now()),
        "daily_tokens": model.daily_tokens,
        "waiting": waiting,
        "parked": parked,
        "problem": _problem(hold) if hold and (waiting or parked) else None,
    }


def _problem(hold: Hold) -> str | None:
    if hold.until is None:
        return f"distilling is paused until you run `claude-memory distill`: {hold.problem}"
    untold = 0 if hold.failures >= FAILURES_WORTH_TELLING else WAIT_WORTH_TELLING
    if hold.until > now() + untold:
        return f"distilling waits until {to_iso(hold.until)}: {hold.problem}"
    if hold.failures > FAILURES_WORTH_TELLING:  # More than one odd batch accounts for.
        return f"distilling has failed {hold.failures} times in a row: {hold.problem}"
    return None


def _rest_seconds(idle_seconds: int, resume_at: Millis | None) -> float:
    """Going idle is no event, so the queue is looked at now and then."""
    wanted = max(idle_seconds / 4, 1) if resume_at is None else (resume_at - now()) / SECOND
    return min(wanted, MAX_REST_SECONDS)
