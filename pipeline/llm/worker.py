"""Sends batches to a back end and stores their answers, within the day's budget."""

from dataclasses import dataclass

import anyio

from claude_memory.errors import UsageError
from claude_memory.log import Event, log
from claude_memory.pipeline.llm import outcomes
from claude_memory.pipeline.llm.answer import parse_answer
from claude_memory.pipeline.llm.backend import (
    Backend,
    BusyError,
    LlmError,
    LlmReply,
    LlmRequest,
    UnusableError,
)
from claude_memory.pipeline.llm.batch import Batch
from claude_memory.pipeline.llm.prompt import request_for
from claude_memory.pipeline.llm.requests import expected_tokens
from claude_memory.pipeline.unit_of_work import in_unit
from claude_memory.records.text import count_tokens
from claude_memory.records.times import DAY, Millis, now
from claude_memory.settings import LiveSettings, ModelSettings
from claude_memory.store import llm_budget
from claude_memory.store.database import Database


@dataclass(slots=True)
class Tally:
    """Counts of what a run of the model has done so far."""

    requests: int = 0
    tokens: int = 0
    turns: int = 0
    facts: int = 0
    dropped: int = 0
    """Changes that failed a check."""
    capped: bool = False
    """It stopped because the next request would pass the daily cap."""
    problem: str | None = None
    """Why some turns could not be read."""


class Worker:
    """The sender of one run, with its tally. Only one may be sending at a time."""

    def __init__(self, database: Database, settings: LiveSettings) -> None:
        self.tally = Tally()
        self._database = database
        self._settings = settings
        self._backends: dict[ModelSettings, Backend] = {}

    async def send(self, batch: Batch, model: ModelSettings) -> LlmError | None:
        """Ask about a batch and store the outcome. Returns the failure, if it was one."""
        if batch.is_silent:
            ids = batch.ticket.turns
            await self._database.write(in_unit, self._settings(), lambda work: work.mark_read(ids))
            self.tally.turns += len(ids)
            return None
        try:
            if reply := await self.call(request_for(batch), expected_tokens(batch), model):
                await self._keep(reply, batch)
        except LlmError as error:
            await self._database.write(outcomes.store_failure, batch, error, model, now())
            return error
        return None

    async def call(
        self, request: LlmRequest, expected: int, model: ModelSettings
    ) -> LlmReply | None:
        """Call the model, unless that would pass the cap.

        The expected cost is charged first, so a crash in the call cannot make it free.
        """
        if model not in self._backends:
            self._backends[model] = _open_backend(model)
        started = now()
        if await self._database.read(llm_budget.spent, started) + expected > model.daily_tokens:
            self.tally.capped = True
            return None
        await self._database.write(llm_budget.spend, expected, started)
        self.tally.requests += 1
        try:
            reply = await self._ask(request, model)
        except LlmError as error:
            cost = expected if error.tokens is None else error.tokens
            await self._record_spend(started, expected, cost, problem=str(error))
            raise
        cost = reply.tokens or request.tokens + count_tokens(reply.text)
        await self._record_spend(started, expected, cost)
        return reply

    async def _ask(self, request: LlmRequest, model: ModelSettings) -> LlmReply:
        with anyio.move_on_after(model.timeout_seconds):
            return await self._backends[model].ask(request)
        raise BusyError(
            f"the model took more than {model.timeout_seconds} s: see model.timeout_seconds",
            tokens=None,
        )

    async def _record_spend(
        self, started: Millis, expected: int, cost: int, problem: str | None = None
    ) -> None:
        ended = now()
        paid_today = expected if started // DAY == ended // DAY else 0
        await self._database.write(llm_budget.spend, cost - paid_today, ended)
        self.tally.tokens += cost
        log(Event.MODEL_CALLED, tokens=cost, ms=ended - started, problem=problem)

    async def _keep(self, reply: LlmReply, batch: Batch) -> None:
        if reply.cut_off:
            raise UnusableError("the model's reply was cut off", tokens=reply.tokens)
        try:
            answer = parse_answer(reply.text)
            outcome = await self._database.write(
                in_unit, self._settings(), lambda work: outcomes.take_reply(work, batch, answer)
            )
        except UsageError as error:
            # An unknown field's name is the model's own text, which is never logged.
            cause = "it has an unknown field" if " is not a field" in str(error) else str(error)
            problem = f"the model's reply was refused: {cause}"
            raise UnusableError(problem, tokens=reply.tokens) from None
        self.tally.turns += outcome.turns
        self.tally.facts += outcome.changes.added
        self.tally.dropped += len(outcome.changes.dropped)


def _open_backend(model: ModelSettings) -> Backend:
    if model.backend == "claude":
        from claude_memory.pipeline.llm.claude_backend import ClaudeBackend

        return ClaudeBackend(model)
    from claude_memory.pipeline.llm.http_backends import AnthropicBackend, OpenAiBackend

    return AnthropicBackend(model) if model.backend == "anthropic" else OpenAiBackend(model)
