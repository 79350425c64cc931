"""Which turns are read next, and what reading them all would cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from claude_memory.pipeline.llm.batches import (
    BATCH_TOKENS,
    KNOWN_TOKENS,
    LlmBatch,
    batches_of,
    with_related,
)
from claude_memory.pipeline.llm.prompt import request_for
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.messages import Message
from claude_memory.records.times import DAY, SECOND, Millis
from claude_memory.settings import Settings
from claude_memory.store import facts, llm_queue
from claude_memory.store.connection import Db
from claude_memory.store.llm_queue import Thread, Turn

MAX_TRIES = 3
USUAL_REPLY_TOKENS = 250
FACTS_CONSIDERED = 500
WEEK = 7 * DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """The unread turns that a run takes in."""

    project_id: int | None = None
    since: Millis = 0
    asked_at: Millis | None = None
    """When a person asked for the run. Then no session has to be idle, and a parked turn gets one
    more try. What is said later is left for later."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """How much a run of the model would read, and what that would cost."""

    sessions: int
    turns: int
    requests: int
    tokens: int


def count_unread(db: Db, settings: Settings, selection: Selection) -> tuple[int, int]:
    """How many turns are waiting, and how many are parked."""
    turns = [turn for thread in _unread(db, settings, selection) for turn in thread.turns]
    parked = sum(turn.tries >= MAX_TRIES for turn in turns)
    return len(turns) - parked, parked


def next_batch(
    db: Db, settings: Settings, selection: Selection, now: Millis
) -> tuple[LlmBatch | None, int]:
    """The batch to send now, and how many turns are due in all."""
    threads = _due(db, settings, selection, now)
    if not threads:
        return None, 0

    def order(thread: Thread) -> tuple[Millis, int, Millis]:
        # What failed goes last, so that it blocks nothing. Recent weeks matter most, and within a
        # week a fact should be known before its change is read.
        failed_at = min(turn.failed_at for turn in thread.turns)
        return failed_at, max(now - thread.ended_at, 0) // WEEK, thread.ended_at

    thread = min(threads, key=order)
    batch = next(_batches(llm_queue.talk_of(db, thread), thread, settings))
    standing = facts.latest_active(db, thread.project_id, FACTS_CONSIDERED)
    return with_related(batch, standing, settings.predicates), sum(len(t.turns) for t in threads)


def estimate(db: Db, settings: Settings, selection: Selection, now: Millis) -> Estimate:
    threads = _due(db, settings, selection, now)
    costs = [
        _cost(batch, settings)
        for thread in threads
        for batch in _batches(llm_queue.talk_of(db, thread), thread, settings)
    ]
    return Estimate(
        sessions=len({thread.session_key for thread in threads}),
        turns=sum(len(thread.turns) for thread in threads),
        requests=len(costs),
        tokens=sum(costs),
    )


def _cost(batch: LlmBatch, settings: Settings) -> int:
    return request_for(batch, settings).tokens + KNOWN_TOKENS + USUAL_REPLY_TOKENS


def _batches(talk: list[Message], thread: Thread, settings: Settings) -> Iterator[LlmBatch]:
    """Each failure halves the size: the request or its reply may have been too long."""
    # One that no day could pay for would stop the queue for good.
    affordable = settings.model.daily_tokens - _cost(LlmBatch(()), settings)
    for tries in sorted({turn.tries for turn in thread.turns}):
        wanted = {turn.id for turn in thread.turns if turn.tries == tries}
        size = min(BATCH_TOKENS, affordable) >> tries
        yield from batches_of(talk, wanted, outcomes=settings.model.summaries, tokens=size)


def _unread(db: Db, settings: Settings, selection: Selection) -> list[Thread]:
    return _keeping(
        llm_queue.unread(db, exclusion(settings.capture.exclude)),
        lambda thread, turn: (
            turn.at >= selection.since and selection.project_id in (None, thread.project_id)
        ),
    )


def _due(db: Db, settings: Settings, selection: Selection, now: Millis) -> list[Thread]:
    hurried = llm_queue.hurried(db)
    quiet_since = now - settings.model.idle_seconds * SECOND

    def is_due(thread: Thread, turn: Turn) -> bool:
        if (asked_at := selection.asked_at) is not None:
            untried = turn.tries < MAX_TRIES or turn.failed_at < asked_at
            return untried and not asked_at < turn.at <= now
        ready = thread.ended_at <= quiet_since or turn.at <= hurried.get(thread.session_id, -1)
        return ready and turn.tries < MAX_TRIES

    return _keeping(_unread(db, settings, selection), is_due)


def _keeping(threads: list[Thread], keep: Callable[[Thread, Turn], bool]) -> list[Thread]:
    return [
        replace(thread, turns=turns)
        for thread in threads
        if (turns := tuple(turn for turn in thread.turns if keep(thread, turn)))
    ]
