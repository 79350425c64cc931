"""Operations that state and correct facts. Each returns an `action`, which `undo` reverses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from claude_memory.contracts.corrections import (
    APPROVE_FACT,
    DECIDE,
    DEMOTE,
    EDIT_FACT,
    FORGET,
    FORGET_MANY,
    INBOX,
    MARK_PRIVATE,
    PROMOTE,
    REDO,
    REMEMBER,
    RESOLVE,
    RESTORE_FACT,
    RESTORE_MANY,
    STORE_EXTRACTION,
    UNDO,
    UNDO_EDIT,
    UNMARK_PRIVATE,
    CorrectionResult,
    CorrectionResults,
    Inbox,
    RememberResult,
    StoredFacts,
    UndoResult,
)
from claude_memory.contracts.shapes import Empty
from claude_memory.corrections.apply import (
    ChangeRequest,
    correct,
    corrections_of,
    keep_marks,
    promotions_of,
    receipts_of,
    statement_claim,
    target_of,
    undo_claim,
)
from claude_memory.corrections.edit import FactEdit, admitted, edit_claims, last_edit_of
from claude_memory.corrections.inbox import RECEIPTS_SHOWN, proposals_in, requests_in
from claude_memory.errors import UsageError, UserError
from claude_memory.pipeline.distill.claims import claim_from
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.distill.extraction import parse_extraction
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.recall.serialize import facts_json
from claude_memory.records.claims import Act, By, Origin, Scope, Statement, Trust
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import derive_id
from claude_memory.records.times import now
from claude_memory.service.authority import (
    TO_CORRECT,
    TO_STATE,
    authorised,
    find_quotes,
    request_of,
)
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.operations.facts import require_fact
from claude_memory.store import claims, facts, pauses, projects
from claude_memory.store.connection import Db

WAITING_NOTE = (
    "Nothing has changed yet. A person said this, and `quote` is in none of their recent turns, "
    "so the request waits for them in `claude-memory review`."
)


@implements(REMEMBER)
async def remember(
    memory: Memory,
    caller: Caller,
    *,
    text: str,
    scope: Literal["project", "global"] | None = None,
    quote: str = "",
) -> RememberResult:
    quote = admitted("quote", quote)
    statements = [
        replace(said, scope=Scope(scope or said.scope), quote=quote or said.quote)
        for said in _read(text)
    ]
    stored = await _state(memory, caller, statements)
    return {"fact": stored["facts"][0], **stored}


@implements(STORE_EXTRACTION)
async def store_extraction(
    memory: Memory,
    caller: Caller,
    *,
    facts: Any = None,
    entities: Any = None,
    decisions: Any = None,
    signals: Any = None,
    version: Any = 1,
) -> StoredFacts:
    tables = {"facts": facts, "entities": entities, "decisions": decisions, "signals": signals}
    return await _state(memory, caller, parse_extraction({**tables, "version": version}))


@implements(FORGET)
async def forget(memory: Memory, caller: Caller, *, id: str, quote: str = "") -> CorrectionResult:
    return await _correct(memory, caller, Act.FORGET, id, quote)


@implements(PROMOTE)
async def promote(memory: Memory, caller: Caller, *, id: str, quote: str = "") -> CorrectionResult:
    return await _correct(memory, caller, Act.PROMOTE, id, quote)


@implements(RESOLVE)
async def resolve(memory: Memory, caller: Caller, *, id: str, quote: str = "") -> CorrectionResult:
    """This fact wins its conflict."""
    return await _correct(memory, caller, Act.SETTLE, id, quote)


@implements(APPROVE_FACT)
async def approve(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    return await _correct(memory, caller, Act.APPROVE, id, "")


@implements(MARK_PRIVATE)
async def mark_private(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    return await _correct(memory, caller, Act.PRIVATE, id, "")


@implements(UNMARK_PRIVATE)
async def unmark_private(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    """Undo every mark on a fact. One that another machine has yet to send still counts."""

    def change(work: UnitOfWork) -> CorrectionResult:
        fact = require_fact(work.db, id)
        if not (actions := [c.action for c in corrections_of(work.db, fact, Act.PRIVATE)]):
            raise UserError(f"{fact.id} is not private")
        work.add_claims([undo_claim(action, now()) for action in actions])
        return work.read(_outcome, fact.id, None) | {"undid": actions}

    return await commit(memory, change)


@implements(EDIT_FACT)
async def edit(
    memory: Memory,
    caller: Caller,
    *,
    id: str,
    text: str | None = None,
    weight: int | None = None,
    reason: str | None = None,
    errors: list[str] | None = None,
    paths: list[str] | None = None,
    commands: list[str] | None = None,
) -> CorrectionResult:
    """Change the parts of a fact that are given. An empty reason or list removes that part."""
    when = {"errors": errors, "paths": paths, "commands": commands}
    changes = FactEdit.checked(text, weight, reason, when)
    request = ChangeRequest(caller.request_id, now())
    home = (await memory.database.read(require_fact, id)).project_id
    roots = await memory.database.read(projects.roots)
    await memory.refuse_excluded(Caller(folder=roots.get(home)))
    policies = memory.settings.predicates

    def change(work: UnitOfWork) -> CorrectionResult:
        fact = require_fact(work.db, id)
        new = edit_claims(work.db, request, fact, changes.applied_to(fact.statement), policies)
        work.add_claims(new)
        edited = next((claim.id for claim in new if claim.act is Act.STATE), fact.id)
        keep_marks(work, request, fact, edited)
        return work.read(_outcome, edited, request.action)

    return await commit(memory, change)


@implements(UNDO_EDIT)
async def undo_edit(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    """Take back the last edit that a person made to a fact."""

    def change(work: UnitOfWork) -> CorrectionResult:
        fact = require_fact(work.db, id)
        action, edited_id = last_edit_of(work.db, fact)
        work.add_claims([undo_claim(action, now())])
        keep_marks(work, ChangeRequest(caller.request_id, now()), fact, edited_id)
        return work.read(_outcome, edited_id, None)

    return await commit(memory, change)


@implements(DEMOTE)
async def demote(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    """Take back a promotion. Promoting the fact again reverses that."""
    request, policies = ChangeRequest(caller.request_id, now()), memory.settings.predicates

    def change(work: UnitOfWork) -> CorrectionResult:
        fact = require_fact(work.db, id)
        if not (promotions := promotions_of(work.db, fact)):
            raise UserError(f"{fact.id} was not promoted, so it has no project to go back to")
        receipt = next(c for c in receipts_of(work.db, fact) if c.action in promotions)
        was_edited = any(
            c.action not in promotions for c in corrections_of(work.db, fact, Act.EDIT)
        )
        work.add_claims([undo_claim(action, request.at) for action in promotions])
        back = work.read(require_fact, receipt.id)
        if was_edited:
            wanted = back.statement.worded_as(fact.statement)
            work.add_claims(edit_claims(work.db, request, back, wanted, policies))
        keep_marks(work, request, fact, back.id)
        return work.read(_outcome, back.id, None)

    return await commit(memory, change)


@implements(RESTORE_FACT)
async def restore(memory: Memory, caller: Caller, *, id: str) -> CorrectionResult:
    """Undo the forgetting of a fact, or else the last change that a model made to it."""
    return await commit(memory, _restore, id)


@implements(RESTORE_MANY)
async def restore_many(memory: Memory, caller: Caller, *, ids: list[str]) -> CorrectionResults:
    """Restore all of these facts, or none if one of them cannot be."""

    def change(work: UnitOfWork) -> CorrectionResults:
        return {"results": [_restore(work, id) for id in _whole_ids(work.db, ids)]}

    return await commit(memory, change)


@implements(FORGET_MANY)
async def forget_many(memory: Memory, caller: Caller, *, ids: list[str]) -> CorrectionResults:
    """Forget all of these facts, or none if one of them cannot be."""

    def forget_one(work: UnitOfWork, id: str) -> CorrectionResult:
        request = ChangeRequest(derive_id(caller.request_id, id), now())
        return _corrected(work, request, Act.FORGET, work.read(require_fact, id))

    def change(work: UnitOfWork) -> CorrectionResults:
        return {"results": [forget_one(work, id) for id in _whole_ids(work.db, ids)]}

    return await commit(memory, change)


@implements(UNDO)
async def undo(memory: Memory, caller: Caller, *, action: str) -> UndoResult:

    def change(work: UnitOfWork) -> UndoResult:
        if not claims.of_action(work.db, action):
            raise UserError(f"there is no action {action!r} to undo")
        work.add_claims([undo_claim(action, now())])
        return {"undone": action}

    return await commit(memory, change)


@implements(REDO)
async def redo(memory: Memory, caller: Caller, *, actions: list[str]) -> Empty:
    """Repeat actions that were undone. An undo is final, so each comes back under a new id."""

    def change(work: UnitOfWork) -> Empty:
        for action in actions:
            if not (undone := claims.of_action(work.db, action)):
                raise UserError(f"there is no action {action!r} to repeat")
            again = derive_id(caller.request_id, action)
            work.add_claims([replace(c, action=again) for c in undone if c.act is not Act.UNDO])
        return {}

    return await commit(memory, change)


@implements(INBOX)
async def inbox(memory: Memory, caller: Caller) -> Inbox:
    """Proposed facts, likeliest first, and the corrections that agents have asked for."""
    view = await memory.view(caller)

    def query(db: Db) -> Inbox:
        return {
            "facts": facts_json(db, proposals_in(db, view), RECEIPTS_SHOWN),
            "requests": requests_in(db, view),
        }

    return await memory.database.read(query)


@implements(DECIDE)
async def decide(memory: Memory, caller: Caller, *, action: str, accept: bool) -> CorrectionResult:
    """Grant or refuse a correction that an agent asked for."""
    request = ChangeRequest(caller.request_id, now())

    def change(work: UnitOfWork) -> CorrectionResult:
        asked = next((claim for claim in claims.of_action(work.db, action) if claim.waiting), None)
        if asked is None or (fact := target_of(work.db, asked)) is None:
            raise UserError(f"no request {action!r} is waiting")
        work.add_claims([undo_claim(action, request.at)])
        if not accept:
            return work.read(_outcome, fact.id, None) | {"undid": [action]}
        return _corrected(work, request, asked.act, fact) | {"undid": [action]}

    return await commit(memory, change)


def _whole_ids(db: Db, ids: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(require_fact(db, id).id for id in ids))


def _restore(work: UnitOfWork, id: str) -> CorrectionResult:
    fact = work.read(require_fact, id)
    own = sorted(claims.by_ids(work.db, fact.claim_ids), key=lambda claim: claim.learned_at)
    by_model = [c.action for c in own if c.origin is Origin.MODEL and c.target]
    actions = [c.action for c in own if c.act is Act.FORGET] or by_model[-1:]
    if not actions:
        raise UserError(f"{fact.id} is not forgotten: it is {fact.status}")
    work.add_claims([undo_claim(action, now()) for action in actions])
    # Undoing a merge can take away the receipt that gave the fact its id.
    kept = next((c.id for c in own if c.act is Act.STATE and c.action not in actions), fact.id)
    return work.read(_outcome, kept, None) | {"undid": actions}


def _read(text: str) -> list[Statement]:
    if not (clean := admitted("text", text)):
        raise UsageError("text is empty, or all of it is private: there is nothing to remember")
    return read_as_stated(clean)


async def _state(memory: Memory, caller: Caller, statements: Sequence[Statement]) -> StoredFacts:
    await memory.refuse_excluded(caller)
    pause = await memory.database.read(pauses.open_pause)
    if caller.is_agent and (pause or memory.is_session_paused(caller)):
        raise UserError("the person has paused the memory, so nothing was stored")
    in_project = any(said.scope is Scope.PROJECT for said in statements)
    project = await memory.project_to_write_in(caller) if in_project else None
    project_id = project.id if project else (await memory.view(caller)).project_id
    request = request_of(caller)
    quotes = [said.quote for said in statements if caller.is_agent]
    turns = await find_quotes(memory, project_id, quotes, TO_STATE)
    new = [
        claim_from(turn, said, By.AGENT, Trust.TYPED, Origin.TOOL, request.at)
        if (turn := turns.get(said.quote))
        else statement_claim(request, said, project_id)
        for said in statements
    ]

    def change(work: UnitOfWork) -> StoredFacts:
        work.add_claims(new)
        found = {fact.id: fact for claim in new if (fact := work.read(facts.find, claim.id))}
        if new and not found:
            raise UserError("that was purged from the memory, so it was not stored again")
        return {"facts": facts_json(work.db, list(found.values()), 1), "action": request.action}

    return await commit(memory, change)


async def _correct(
    memory: Memory, caller: Caller, act: Act, id: str, quote: str
) -> CorrectionResult:
    request = request_of(caller)
    await memory.database.read(require_fact, id)
    asked_for = False
    if caller.is_agent and quote:
        project_id = (await memory.view(caller)).project_id
        asked_for = bool(await find_quotes(memory, project_id, [redact(quote)], TO_CORRECT))

    def change(work: UnitOfWork) -> CorrectionResult:
        fact = require_fact(work.db, id)
        allowed = authorised(work.db, request, act, fact, quote if asked_for else None)
        outcome = _corrected(work, allowed, act, fact)
        return {**outcome, "waiting": True, "note": WAITING_NOTE} if allowed.waiting else outcome

    return await commit(memory, change)


def _corrected(work: UnitOfWork, request: ChangeRequest, act: Act, fact: Fact) -> CorrectionResult:
    replaced = [old.id for old in facts.replaced_by(work.db, fact.id)]
    outcome_id = correct(work, request, act, fact)
    keep_marks(work, request, fact, outcome_id)
    outcome = work.read(_outcome, outcome_id, request.action)
    if back := [old for old in facts.by_ids(work.db, replaced) if old.status is Status.ACTIVE]:
        outcome["brought_back"] = facts_json(work.db, back, 1)
    return outcome


def _outcome(db: Db, id: str, action: str | None) -> CorrectionResult:
    return {"fact": facts_json(db, [require_fact(db, id)], RECEIPTS_SHOWN)[0], "action": action}
