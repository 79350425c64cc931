"""What a call's outcome does to the store. Each function is one transaction."""

from dataclasses import replace

from claude_memory.pipeline.llm.backend import BusyError, LlmError, RefusedError, UnusableError
from claude_memory.pipeline.llm.batches import LlmBatch
from claude_memory.pipeline.llm.parse_reply import Findings
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.times import DAY, HOUR, MINUTE, SECOND, Millis
from claude_memory.settings import ModelSettings, Settings
from claude_memory.store import facts, llm_budget, llm_queue, messages
from claude_memory.store.connection import Db
from claude_memory.store.llm_budget import Hold

FIRST_BACKOFF = SECOND
MAX_BACKOFF = 30 * MINUTE
MAX_UNUSABLE_IN_A_ROW = 10


def store_findings(
    db: Db, batch: LlmBatch, findings: Findings, settings: Settings, now: Millis
) -> bool:
    """Returns False, and stores nothing, if any of what was sent has since been taken away.

    The reply could repeat that anywhere. The turns that remain are then read again.
    """
    llm_budget.lift_hold(db)
    if not _still_stands(db, batch, settings):
        return False
    with UnitOfWork(db, settings, now) as work:
        work.add_messages(findings.notes)
        work.add_claims(findings.claims)
    llm_queue.mark_done(db, (turn.id for turn in batch.turns))
    return True


def store_failure(
    db: Db, batch: LlmBatch, error: LlmError, model: ModelSettings, now: Millis
) -> None:
    if not isinstance(error, RefusedError):
        # A call that may have been paid for is a try, or one slow request could use up every day.
        is_try = isinstance(error, UnusableError) or error.tokens != 0
        llm_queue.mark_failed(db, (turn.id for turn in batch.turns), now, counts_as_try=is_try)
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


def _still_stands(db: Db, batch: LlmBatch, settings: Settings) -> bool:
    sent = {excerpt.message.id: excerpt.message.text for excerpt in batch.excerpts}
    stored = messages.by_ids(db, sent)
    shut_out = llm_queue.excluded_projects(db, exclusion(settings.capture.exclude))
    standing = {m.id: m.text for m in stored if not m.rewound and m.project_id not in shut_out}
    return standing == sent and {f.id for f in facts.by_ids(db, batch.known)} == set(batch.known)
