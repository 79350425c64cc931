"""Authorisation of agents' corrections: acting for a person takes a quote of their typed words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import anyio

from claude_memory.corrections.apply import ChangeRequest, receipts_of
from claude_memory.pipeline.distill.quotes import holds_quote, turns_quoted
from claude_memory.records.claims import Act, By, Origin, Trust
from claude_memory.records.facts import Fact
from claude_memory.records.messages import Message
from claude_memory.records.times import DAY, Millis, now
from claude_memory.service.context import Caller, Memory
from claude_memory.store import facts, messages
from claude_memory.store.connection import Db

CAPTURE_DELAY_SECONDS = 0.7


class Reach(NamedTuple):
    """How far back to search for a quote, in time and in turns."""

    time: Millis
    turns: int


TO_CORRECT = Reach(3 * DAY, 20)
TO_STATE = Reach(30 * DAY, 500)


def request_of(caller: Caller) -> ChangeRequest:
    if caller.is_agent:
        return ChangeRequest(caller.request_id, now(), By.AGENT, Trust.AGENT, Origin.TOOL)
    return ChangeRequest(caller.request_id, now())


def authorised(
    db: Db, request: ChangeRequest, act: Act, fact: Fact, quote: str | None
) -> ChangeRequest:
    """An agent corrects its own facts freely, and a person's only with that person's words."""
    if request.by is By.USER:
        return request
    said = (receipt.statement.quote for receipt in receipts_of(db, fact))
    # Stating a thing is not asking for it to be forgotten, promoted or preferred.
    if quote and not any(holds_quote(statement, quote) for statement in said):
        return replace(request, trust=Trust.TYPED)
    touched = [fact, *(facts.by_ids(db, [fact.disputes or ""]) if act is Act.SETTLE else [])]
    return replace(request, waiting=any(f.trust >= Trust.TYPED for f in touched))


async def find_quotes(
    memory: Memory, project_id: int, quotes: Sequence[str], reach: Reach
) -> dict[str, Message]:
    """The latest typed turn that holds each quote. Waits briefly for turns not yet captured."""

    def search(db: Db) -> dict[str, Message]:
        turns = messages.typed_since(db, project_id, now() - reach.time)
        return turns_quoted(islice(turns, reach.turns), quotes)

    found: dict[str, Message] = {}
    with anyio.move_on_after(CAPTURE_DELAY_SECONDS):
        while len(found) < len(set(quotes)):
            changed = memory.database.changed
            with anyio.CancelScope(shield=True):
                found = await memory.database.read(search)
            if len(found) < len(set(quotes)):
                await changed.wait()
    return found
