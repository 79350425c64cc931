"""Having a model read the typed turns, and what that would cost."""

from dataclasses import asdict

from claude_memory.errors import UserError
from claude_memory.pipeline.llm import queue
from claude_memory.pipeline.llm.queue import Selection
from claude_memory.records.text import Json
from claude_memory.records.times import now, parse_time
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import operation
from claude_memory.store import llm_budget


@operation
async def estimate(memory: Memory, caller: Caller, *, since: str | None = None) -> Json:
    """Calls no model, and needs no back end."""
    settings, selection = memory.settings, await _selection(memory, caller, since)
    return asdict(await memory.database.read(queue.estimate, settings, selection, now())) | {
        "backend": settings.model.backend,
        "tokens_today": await memory.database.read(llm_budget.spent, now()),
        "daily_tokens": settings.model.daily_tokens,
    }


@operation
async def run(memory: Memory, caller: Caller, *, since: str | None = None) -> Json:
    """`problem` says why some turns could not be read. Reaching the cap is no problem."""
    from claude_memory.pipeline.llm.runs import run_on_request

    selection = await _selection(memory, caller, since)
    if memory.settings.model.backend == "off":
        raise UserError(
            f"no model is set: in {memory.settings.config_file}, "
            'set backend under [model] to "claude", "anthropic" or "openai"'
        )
    await memory.database.become_writer()
    state = memory.llm
    async with state.sending:
        tally = await run_on_request(
            memory.database, memory.live_settings, selection, caller.report
        )
    state.nudged.set()
    waiting, parked = await memory.database.read(queue.count_unread, memory.settings, selection)
    return asdict(tally) | {"waiting": waiting, "parked": parked}


async def _selection(memory: Memory, caller: Caller, since: str | None) -> Selection:
    view = await memory.view(caller)
    return Selection(
        project_id=view.project_id if caller.folder and not view.everything else None,
        since=parse_time(since, now()) if since else 0,
        asked_at=now(),
    )
