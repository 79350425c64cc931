"""Having a model read the typed turns: through a back end, or one request at a time."""

import json
from dataclasses import replace

from claude_memory.contracts.distill import (
    DISTILL,
    ESTIMATE_DISTILL,
    LEARN,
    NEXT_REQUEST,
    TAKE_ANSWER,
    TRY_CLAUDE,
    AnswerResult,
    DistillEstimate,
    DistillResult,
    LearnResult,
    ModelRequest,
    NextRequest,
    TrialResult,
)
from claude_memory.errors import UsageError, UserError
from claude_memory.pipeline.llm import outcomes, queue, requests
from claude_memory.pipeline.llm.answer import parse_answer
from claude_memory.pipeline.llm.prompt import request_for
from claude_memory.pipeline.llm.queue import Selection
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.times import now, parse_time
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.publish import refresh_snapshots_briefly
from claude_memory.settings import Settings
from claude_memory.store import llm_budget

MAX_AGENT_REQUEST_TOKENS = 8000
"""Clients cut a tool's result at about 10,000 tokens, or 40,000 characters."""
GO_ON = "Answer this request: call memory_learn with your JSON as `answer`, until none is left."
DONE = "None is left. `claude-memory facts` lists what the memory holds."


@implements(ESTIMATE_DISTILL)
async def estimate(
    memory: Memory, caller: Caller, *, since: str | None = None, reread: bool = False
) -> DistillEstimate:
    """What reading the unread turns would cost. It calls no model, and needs no back end."""
    settings, selection = memory.settings, await _selection(memory, caller, since, reread)
    size = await memory.database.read(requests.estimate, settings, selection, now())
    return DistillEstimate(
        sessions=size.sessions,
        turns=size.turns,
        requests=size.requests,
        tokens=size.tokens,
        backend=settings.model.backend,
        tokens_today=await memory.database.read(llm_budget.spent, now()),
        daily_tokens=settings.model.daily_tokens,
    )


@implements(DISTILL)
async def run(
    memory: Memory, caller: Caller, *, since: str | None = None, reread: bool = False
) -> DistillResult:
    """Have the back end read the unread turns. Reaching the cap is not a `problem`."""
    from claude_memory.pipeline.llm.runs import run_on_request

    selection = await _selection(memory, caller, since, reread)
    if memory.settings.model.backend == "off":
        raise UserError(
            f"no model is set: in {memory.settings.config_file}, "
            'set backend under [model] to "claude", "anthropic" or "openai"'
        )
    await memory.database.become_writer()
    async with memory.llm.sending:
        tally = await run_on_request(
            memory.database, memory.live_settings, selection, caller.report
        )
    memory.llm.nudged.set()
    if tally.requests:
        await refresh_snapshots_briefly(memory)
    waiting, parked = await memory.database.read(queue.count_unread, memory.settings, selection)
    return DistillResult(
        requests=tally.requests,
        tokens=tally.tokens,
        turns=tally.turns,
        facts=tally.facts,
        dropped=tally.dropped,
        capped=tally.capped,
        problem=tally.problem,
        waiting=waiting,
        parked=parked,
    )


@implements(NEXT_REQUEST)
async def next_request(
    memory: Memory, caller: Caller, *, since: str | None = None, reread: bool = False
) -> NextRequest:
    """Hand out the next request. Until it is answered, asking again gives the same one."""
    selection = await _selection(memory, caller, since, reread)
    return await _hand_out(memory, memory.settings, selection)


@implements(LEARN)
async def learn(
    memory: Memory, caller: Caller, *, answer: dict[str, object] | str | None = None
) -> LearnResult:
    """Take an agent's answer, if it has one, and hand out its project's next request."""
    if (await memory.view(caller)).project is None:
        return LearnResult(answered=None, remaining=0, next=DONE, request=None)
    answered = None
    if answer:
        text = answer if isinstance(answer, str) else json.dumps(answer)
        answered = await take_answer(memory, caller, answer=text)
    size = min(memory.settings.model.request_tokens, MAX_AGENT_REQUEST_TOKENS)
    settings = replace(memory.settings, model=replace(memory.settings.model, request_tokens=size))
    due = await _hand_out(memory, settings, await _selection(memory, caller, None, False))
    return LearnResult(
        answered=answered,
        remaining=due["remaining"],
        next=GO_ON if due["request"] else DONE,
        request=due["request"],
    )


@implements(TRY_CLAUDE)
async def try_claude(
    memory: Memory, caller: Caller, *, command: str, base_url: str = ""
) -> TrialResult:
    """Make one tiny call with the `claude` back end, which need not be turned on yet."""
    from claude_memory.pipeline.llm.trial import trial_call

    model = replace(memory.settings.model, backend="claude", command=command, base_url=base_url)
    tokens = await trial_call(model)
    await memory.database.write(llm_budget.spend, tokens, now())
    return TrialResult(tokens=tokens)


async def _hand_out(memory: Memory, settings: Settings, selection: Selection) -> NextRequest:
    if problem := memory.live_settings.error:  # The file may hold a new exclusion.
        raise UserError(problem)
    while due := await memory.database.read(requests.next_batch, settings, selection, now()):
        ticket = due.batch.ticket
        if due.batch.is_silent:
            await commit(memory, UnitOfWork.mark_read, ticket.turns)
            continue
        await memory.database.write(outcomes.hand_out, ticket)
        asked = request_for(due.batch)
        request = ModelRequest(
            id=ticket.id, instructions=asked.instructions, text=asked.text, schema=asked.schema
        )
        return NextRequest(request=request, remaining=due.requests_due, turns=due.turns_due)
    return NextRequest(request=None, remaining=0, turns=0)


@implements(TAKE_ANSWER)
async def take_answer(memory: Memory, caller: Caller, *, answer: str) -> AnswerResult:
    """Take the JSON answer to a request that was handed out. A refused one leaves it open."""
    parsed = parse_answer(answer)
    if not parsed.request:
        raise UsageError("request is missing: it must be the id that the request starts with")
    outcome = await commit(memory, outcomes.take_handed_out, parsed)
    changes = outcome.changes
    return AnswerResult(
        stale=outcome.stale,
        turns=outcome.turns,
        added=changes.added,
        again=changes.repeated,
        edited=changes.edited,
        retired=changes.retired,
        dropped=len(changes.dropped),
        drop_causes=changes.dropped,
    )


async def _selection(memory: Memory, caller: Caller, since: str | None, reread: bool) -> Selection:
    view = await memory.view(caller)
    return Selection(
        project_id=view.project_id if caller.folder and not view.everything else None,
        since=parse_time(since, now()) if since else 0,
        asked_at=now(),
        reread=reread,
    )
