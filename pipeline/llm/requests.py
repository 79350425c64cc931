"""Packs the due turns and the memory into batches, and estimates what sending them would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from claude_memory.pipeline.llm import queue
from claude_memory.pipeline.llm.batch import Batch
from claude_memory.pipeline.llm.listing import Known, bearing_on
from claude_memory.pipeline.llm.modes import Mode, mode_of
from claude_memory.pipeline.llm.prompt import request_for
from claude_memory.pipeline.llm.queue import Selection
from claude_memory.pipeline.llm.talk import Exchange, exchanges_of
from claude_memory.pipeline.resolve.beliefs import STANDING, is_vouched_for
from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import Act, By, Origin
from claude_memory.records.facts import Status
from claude_memory.records.messages import Message
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import DAY, Millis
from claude_memory.settings import Settings
from claude_memory.store import claims, llm_queue
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db
from claude_memory.store.llm_queue import Thread

INSTRUCTION_TOKENS = 1500
"""Set aside in each request for the instructions and the schema."""
TALK_SHARE = 2 / 3
"""Of the rest. The memory has what remains."""
MIN_TALK_TOKENS = 200
MIN_MEMORY_TOKENS = 500
SESSION_TOKENS = 12
MIN_REPLY_TOKENS = 250
REPLY_SHARE = 0.15
"""An answer's usual size, as a share of the talk."""
LEARNED_SHARE = 0.025
"""How much the listed memory usually grows, as a share of the talk read."""
SUMMARIZED_FOR = 7 * DAY
MAX_SUMMARIES = 5
MIN_ADDED_TO_CONSOLIDATE = 12


@dataclass(frozen=True, slots=True)
class Estimate:
    """The size of the work that is due."""

    sessions: int
    turns: int
    requests: int
    tokens: int


@dataclass(frozen=True, slots=True)
class Next:
    """The batch to ask about now, and how much is due with it."""

    batch: Batch
    turns_due: int

    @property
    def requests_due(self) -> int:
        """This one included. It is a guess from this batch's size, except that 1 is exact."""
        return -(-self.turns_due // len(self.batch.turns)) if self.batch.turns else 1


def next_batch(db: Db, settings: Settings, selection: Selection, now: Millis) -> Next | None:
    """The oldest due talk, or with none, a consolidation that is due."""
    groups = queue.due(db, settings, selection, now)
    if not groups:
        batch = _consolidation(db, settings, selection, now)
        return Next(batch, 0) if batch else None
    batch = next(_batches(db, groups[0], settings, now))
    talk = "\n".join(excerpt.text for excerpt in batch.excerpts)
    memory = memory_before(db, settings, batch.project_id, batch.turns, now)
    listed = bearing_on(talk, memory, _room_for_memory(batch, settings))
    turns_due = sum(len(thread.turns) for group in groups for thread in group)
    return Next(replace(batch, memory=tuple(listed)), turns_due)


def estimate(db: Db, settings: Settings, selection: Selection, now: Millis) -> Estimate:
    """Counts what is read and written, with a memory that grows as the talk is read."""
    groups = queue.due(db, settings, selection, now)
    requests = tokens = 0
    for group in groups:
        memory = memory_before(db, settings, group[0].project_id, (), now)
        listed = sum(known.tokens for known in memory)
        for batch in (b for b in _batches(db, group, settings, now) if b.excerpts):
            requests += 1
            tokens += expected_tokens(batch) + min(listed, _room_for_memory(batch, settings))
            listed += round(batch.talk_tokens * LEARNED_SHARE)
    threads = [thread for group in groups for thread in group]
    return Estimate(
        sessions=len({thread.session_key for thread in threads}),
        turns=sum(len(thread.turns) for thread in threads),
        requests=requests,
        tokens=tokens,
    )


def expected_tokens(batch: Batch) -> int:
    """What asking about a batch is likely to cost, with the answer."""
    reply = max(round(batch.talk_tokens * REPLY_SHARE), MIN_REPLY_TOKENS)
    return request_for(batch).tokens + reply


def memory_before(
    db: Db, settings: Settings, project_id: int, turns: Sequence[Message], now: Millis
) -> list[Known]:
    """The project's and the global facts, as a model that is to read these turns should see them.

    What the rules made of these and of later unread turns is left out, since a reading replaces it.
    So are teammates' facts, which the model would repeat as the person's.
    """
    start = min((turn.at for turn in turns), default=now)
    replaceable = llm_queue.claims_to_replace(db, (turn.id for turn in turns), start)
    memory = []
    for home in (project_id, GLOBAL):
        stored = claims.of_fold(db, Fold(home, "statements"))
        held = [c for c in stored if c.id not in replaceable and not c.statement.author]
        by_id = {claim.id: claim for claim in held}
        for fact in resolve(held, settings.predicates, settings.retention, now):
            own = [by_id[id] for id in fact.claim_ids]
            is_tentative = fact.status is Status.PROPOSED and any(
                claim.origin is Origin.MODEL and claim.by is By.USER for claim in own
            )
            if fact.status in STANDING or is_tentative:
                receipts = tuple(claim for claim in own if claim.act is Act.STATE)
                memory.append(Known(fact, receipts, home == GLOBAL or is_vouched_for(own)))
    return memory


def _batches(db: Db, group: list[Thread], settings: Settings, now: Millis) -> Iterator[Batch]:
    """Each failure halves the size, since the request or its answer may have been too long."""
    room = max(round(_room(settings) * TALK_SHARE) >> group[0].turns[0].tries, MIN_TALK_TOKENS)
    mode = mode_of(db, settings, group[0].project_id)
    taken: list[Exchange] = []
    spent = 0
    seen: set[str] = set()
    for thread in group:
        talk, wanted = llm_queue.talk_of(db, thread), {turn.id for turn in thread.turns}
        outcome = _is_summarized(thread.turns[-1].at, settings, now)
        spent += SESSION_TOKENS
        for exchange in exchanges_of(talk, wanted, seen, outcome=outcome):
            if exchange.excerpts and spent + exchange.tokens > room and taken:
                yield _batch(taken, mode, settings, now)
                taken, spent = [], SESSION_TOKENS
            taken.append(exchange)
            spent += exchange.tokens
    yield _batch(taken, mode, settings, now)


def _batch(exchanges: list[Exchange], mode: Mode, settings: Settings, now: Millis) -> Batch:
    last_turns = {e.turn.session_id: e.turn for e in exchanges if e.excerpts}
    recent = [turn for turn in last_turns.values() if _is_summarized(turn.at, settings, now)]
    return Batch(
        mode=mode,
        project_id=exchanges[0].turn.project_id,
        turns=tuple(exchange.turn for exchange in exchanges),
        excerpts=tuple(excerpt for exchange in exchanges for excerpt in exchange.excerpts),
        summarized=tuple(recent[-MAX_SUMMARIES:]),
    )


def _consolidation(db: Db, settings: Settings, selection: Selection, now: Millis) -> Batch | None:
    """For a project that has gained enough facts since its last one, and has no backlog."""
    added = llm_queue.added_since_consolidation(db)
    grown = [id for id, count in added.items() if count >= MIN_ADDED_TO_CONSOLIDATE]
    if not grown or not selection.backlog:
        return None
    excluded = llm_queue.excluded_projects(db, exclusion(settings.capture.exclude))
    for project_id in grown:
        if selection.project_id not in (None, project_id) or project_id in excluded:
            continue
        memory = memory_before(db, settings, project_id, (), now)
        newest = sorted(memory, key=lambda k: k.receipts[0].learned_at)[-added[project_id] :]
        talk = "\n".join(known.fact.statement.text for known in newest)
        listed = bearing_on(talk, memory, _room(settings), dated=True)
        if not all(known.locked for known in listed):
            latest = max(receipt.learned_at for known in memory for receipt in known.receipts)
            mode = mode_of(db, settings, project_id)
            return Batch(mode=mode, project_id=project_id, memory=tuple(listed), round=latest)
    return None


def _is_summarized(at: Millis, settings: Settings, now: Millis) -> bool:
    return settings.model.summaries and at > now - SUMMARIZED_FOR


def _room(settings: Settings) -> int:
    """For talk and memory. A request that no day could pay for would stop the queue for good."""
    size = min(filter(None, (settings.model.request_tokens, settings.model.daily_tokens // 2)))
    return max(size - INSTRUCTION_TOKENS, MIN_TALK_TOKENS)


def _room_for_memory(batch: Batch, settings: Settings) -> int:
    """A little talk gets a short list, or the memory would be most of a busy day's cost."""
    share = round(_room(settings) * (1 - TALK_SHARE))
    return min(max(batch.talk_tokens * 2 // 3, MIN_MEMORY_TOKENS), share)
