"""The operation that permanently erases a fact, message, session or project."""

import os
from typing import NamedTuple

import anyio

from claude_memory.contracts.purge import PURGE, PurgeResult
from claude_memory.corrections.apply import receipts_of
from claude_memory.corrections.purge import PurgeSet, covered_by, erase
from claude_memory.errors import UserError
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.identity import current_project, group_tombstone_ids
from claude_memory.projects.locate import is_gone
from claude_memory.records.claims import By
from claude_memory.records.facts import Fact
from claude_memory.records.projects import Project
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis, now
from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.service.commit import commit_erasure
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import PathName, implements
from claude_memory.service.leftovers import Leftovers
from claude_memory.service.scrub import copies_out_of_reach
from claude_memory.store import (
    backups,
    claims,
    cursors,
    facts,
    messages,
    stats,
)
from claude_memory.store.connection import Db

MIN_ECHO = 16


class _Target(NamedTuple):
    kind: str
    label: str
    stones: list[Tombstone]


class _Plan(NamedTuple):
    target: _Target
    doomed: PurgeSet
    facts: list[Fact]
    transcripts: list[str]


@implements(PURGE)
async def purge(
    memory: Memory,
    caller: Caller,
    *,
    id: str,
    folder: PathName | None = None,
    dry_run: bool = False,
) -> PurgeResult:
    """`id` names a fact, message or session. `folder` is the same text read as a project's path."""
    settings = memory.settings
    is_path = folder and ("/" in id or not await memory.locator.read(folder, is_gone, folder))
    path = folder if folder and is_path else id
    named: Project | UserError | None
    try:
        named = await memory.locator.project_named(path)
    except UserError as refusal:
        named = refusal
    backups_deleted = len(backups.automatic(settings.backups))

    def make_plan(db: Db) -> _Plan:
        target = _find(db, id, named, now())
        doomed = covered_by(db, target.stones)
        return _Plan(target, doomed, _facts_lost(db, doomed), _transcripts_of(db, doomed))

    def change(work: UnitOfWork) -> _Plan:
        work.redate_future(work.now)  # Or a turn that is dated ahead would date the tombstone.
        plan = work.read(make_plan)
        erase(work, plan.target.stones, plan.doomed)
        work.mark_erased()  # Even if nothing is left here, an automatic backup may hold it.
        return plan

    if dry_run:
        plan, left = await memory.database.read(make_plan), Leftovers([], [])
    else:
        with anyio.CancelScope(shield=True):  # Once begun, it ends even if the client has left.
            plan, left = await commit_erasure(memory, change)
    transcripts = await anyio.to_thread.run_sync(sorted, filter(os.path.exists, plan.transcripts))
    report: PurgeResult = {
        "kind": plan.target.kind,
        "target": plan.target.label,
        "messages": len(plan.doomed.message_ids),
        "facts": [{"id": fact.id, "text": fact.statement.text} for fact in plan.facts],
        "backups_deleted": backups_deleted,
        "out_of_reach": [
            *left.missing,
            *(f"the agent's transcript {path}" for path in transcripts),
            "the agents' own prompt histories, and transcripts of forked sessions",
            *copies_out_of_reach(settings),
        ],
    }
    return report if dry_run else {**report, "problems": left.problems}


def _find(db: Db, id: str, named: Project | UserError | None, at: Millis) -> _Target:
    """The one thing that `id` names. `named` is what came of reading it as a project's path."""
    found = []
    if fact := facts.find(db, id):
        found.append(_Target("fact", fact.statement.text, _stones_for(db, fact, at)))
    if message := messages.find(db, id):
        stone = Tombstone(TombstoneKind.MESSAGE, message.id, at)
        found.append(_Target("message", one_line(message.text, 120), [stone]))
    if session_id := messages.find_session(db, id):
        until = max(at, *(m.at for m in messages.of_session(db, session_id)))
        found.append(
            _Target("session", session_id, [Tombstone(TombstoneKind.SESSION, session_id, until)])
        )
    if isinstance(named, Project):
        found.append(_whole_project(db, current_project(db, named), at))
    elif named and not found:  # Or else it is an id that happens to be a subfolder's name too.
        raise named
    if not found:
        raise UserError(f"{id!r} names no fact, message, session or project")
    if len(found) > 1:
        kinds = " and a ".join(target.kind for target in found)
        raise UserError(f"{id!r} is ambiguous: it names a {kinds}; give the whole id or path")
    return found[0]


def _whole_project(db: Db, project: Project, at: Millis) -> _Target:
    until = max(at, stats.project_sizes(db).get(project.id, stats.NOTHING).last_active or 0)
    names = group_tombstone_ids(db, project)
    stones = [Tombstone(TombstoneKind.PROJECT, name, until) for name in names]
    return _Target("project", project.root, stones)


def _stones_for(db: Db, fact: Fact, at: Millis) -> list[Tombstone]:
    """A fact's text is also in the messages that stated it, and in those that repeated it."""
    receipts = receipts_of(db, fact)
    message_ids = {receipt.message_id for receipt in receipts if receipt.message_id}
    said = [receipt.statement for receipt in receipts if receipt.by is not By.OBSERVED]
    for words in {text.rstrip(".!") for one in said for text in (one.quote, one.text)}:
        if len(words) >= MIN_ECHO:
            message_ids.update(messages.messages_holding(db, words, fact.project_id or None))
    same_words = claims.quoting(db, (one.quote for one in said))
    claim_ids = {c.id for c in same_words if c.project_id == fact.project_id} | {*fact.claim_ids}
    return [Tombstone(TombstoneKind.MESSAGE, id, at) for id in sorted(message_ids)] + [
        Tombstone(TombstoneKind.CLAIM, id, at) for id in sorted(claim_ids)
    ]


def _facts_lost(db: Db, doomed: PurgeSet) -> list[Fact]:
    claim_ids = {claim.id for claim in doomed.claims}
    folds = {claims.fold_of(claim) for claim in doomed.claims}
    return [
        f for fold in folds for f in facts.of_fold(db, fold) if claim_ids.issuperset(f.claim_ids)
    ]


def _transcripts_of(db: Db, doomed: PurgeSet) -> list[str]:
    prefixes = {id[:8] for id in doomed.session_ids}
    return [path for path in cursors.progress(db) if any(one in path for one in prefixes)]
