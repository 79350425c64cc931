"""What handing out a request, taking its answer or failing does to the store.

Each public function runs inside one transaction.
"""

from dataclasses import asdict, dataclass, field, replace

import msgspec

from claude_memory.pipeline.llm import queue
from claude_memory.pipeline.llm.answer import Answer
from claude_memory.pipeline.llm.backend import (
    BusyError,
    DeclinedError,
    LlmError,
    RefusedError,
    UnusableError,
)
from claude_memory.pipeline.llm.batch import Batch, Ticket
from claude_memory.pipeline.llm.changes import Changes, Grounds, changes_of
from claude_memory.pipeline.llm.modes import mode_of
from claude_memory.pipeline.llm.requests import memory_before
from claude_memory.pipeline.llm.summaries import summary_messages
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.messages import Message
from claude_memory.records.times import DAY, HOUR, MINUTE, SECOND, Millis
from claude_memory.settings import ModelSettings
from claude_memory.store import claims, llm_budget, llm_queue, messages
from claude_memory.store.connection import Db
from claude_memory.store.llm_budget import Hold

FIRST_BACKOFF = SECOND
MAX_BACKOFF = 30 * MINUTE
MAX_UNUSABLE_IN_A_ROW = 10


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an answer came to."""

    stale: bool = False
    """Nothing was stored: its talk has been read since, or some of what was sent is gone."""
    turns: int = 0
    changes: Changes = field(default_factory=Changes)


def hand_out(db: Db, ticket: Ticket) -> None:
    """Keep a ticket until its answer comes, which may be from another process."""
    llm_queue.put_ticket(db, ticket.id, asdict(ticket))


def take_handed_out(work: UnitOfWork, answer: Answer) -> Outcome:
    """`take_answer` for the request that the answer names. An unknown one is stale."""
    if (fields := llm_queue.pop_ticket(work.db, answer.request)) is None:
        return Outcome(stale=True)
    return take_answer(work, msgspec.convert(fields, Ticket), answer)


def take_answer(work: UnitOfWork, ticket: Ticket, answer: Answer) -> Outcome:
    """Check an answer, store its changes and mark its turns as read.

    Raises a UsageError if it does not fit the schema. If anything that was sent has since been
    purged, rewound or excluded, the answer could repeat it anywhere, so it is not stored.
    """
    db, now = work.db, work.now
    stored = {m.id: m for m in messages.by_ids(db, {*ticket.turns, *ticket.messages})}
    if not _still_stands(work, ticket, stored):
        return Outcome(stale=True)
    turns, shown = [stored[id] for id in ticket.turns], [stored[id] for id in ticket.messages]
    memory = memory_before(db, work.settings, ticket.project_id, turns, now)
    grounds = Grounds(
        request_id=ticket.id,
        messages=shown,
        memory=[
            replace(known, listed_as=id)
            for known in memory
            for id in set(ticket.facts).intersection(known.fact.claim_ids)
        ],
        by_rules=llm_queue.claims_by_rules(db, ticket.turns),
        mode=mode_of(db, work.settings, ticket.project_id),
        now=now,
    )
    changes = changes_of(answer, grounds)
    last_turns = [stored[id] for id in ticket.summarized]
    work.add_messages(list(summary_messages(answer.summaries, last_turns, shown)))
    work.add_claims(changes.claims)
    work.mark_read(ticket.turns)
    if ticket.is_consolidation:
        llm_queue.reset_added(db, ticket.project_id)
    else:
        llm_queue.count_added(db, ticket.project_id, changes.added)
    return Outcome(turns=len(turns), changes=changes)


def take_reply(work: UnitOfWork, batch: Batch, answer: Answer) -> Outcome:
    """`take_answer` for a back end, whose success also ends a backoff and uses up the ration."""
    llm_budget.lift_hold(work.db)
    if any(turn.at > work.now - queue.NEW_FOR for turn in batch.turns):
        period = queue.ration_period(work.settings)
        llm_budget.use_ration(work.db, work.now, period, queue.CORRECTION_BURST)
    return take_answer(work, batch.ticket, answer)


def store_failure(db: Db, batch: Batch, error: LlmError, model: ModelSettings, now: Millis) -> None:
    if not isinstance(error, RefusedError):
        # A call that may have been paid for is a try, or one slow request could use up every day.
        is_try = isinstance(error, UnusableError) or error.tokens != 0
        # Halving a batch may isolate the text that was declined, but one turn cannot be halved.
        is_final = isinstance(error, DeclinedError) and len(batch.turns) == 1
        tries = queue.MAX_TRIES if is_final else int(is_try)
        llm_queue.mark_failed(db, (turn.id for turn in batch.turns), now, tries=tries)
        if is_try and batch.ticket.is_consolidation:
            llm_queue.reset_added(db, batch.project_id)
    llm_budget.put_hold(db, model, _hold_after(error, llm_budget.hold(db, model), now))


def _hold_after(error: LlmError, previous: Hold | None, now: Millis) -> Hold:
    hold = Hold(str(error), failures=previous.failures + 1 if previous else 1)
    if isinstance(error, BusyError):
        asked = min(round(error.retry_after_seconds * SECOND), DAY)
        backoff = min(FIRST_BACKOFF << min(hold.failures - 1, 20), MAX_BACKOFF)
        return replace(hold, until=now + max(asked, backoff), retry_at=now + asked)
    if isinstance(error, UnusableError):
        # A model that can do none of the work must not be paid for all of it.
        rest = 0 if hold.failures % MAX_UNUSABLE_IN_A_ROW else HOUR
        return replace(hold, until=now + rest)
    return hold


def _still_stands(work: UnitOfWork, ticket: Ticket, stored: dict[str, Message]) -> bool:
    db = work.db
    standing = {
        m.id for m in stored.values() if not m.rewound and m.project_id == ticket.project_id
    }
    excluded = llm_queue.excluded_projects(db, exclusion(work.settings.capture.exclude))
    if ticket.is_consolidation:
        is_open = ticket.project_id in llm_queue.added_since_consolidation(db)
    else:
        is_open = not llm_queue.any_replaces_rules(db, ticket.turns)
    return (
        is_open
        and ticket.project_id not in excluded
        and standing == {*ticket.turns, *ticket.messages}
        and {claim.id for claim in claims.with_ids(db, ticket.facts)} == set(ticket.facts)
    )
