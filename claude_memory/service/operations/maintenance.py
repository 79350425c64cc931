"""Operations that initialise, sweep, rebuild, redact and check the store."""

from claude_memory.contracts.maintenance import (
    CHECK_INTEGRITY,
    CHECK_REDACTION,
    INIT_DATABASE,
    REBUILD,
    REDACT,
    SWEEP,
    DatabaseInfo,
    IntegrityCheck,
    RebuildResult,
    RedactionCheck,
    RedactResult,
    SweepResult,
)
from claude_memory.errors import UserError
from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.facts import Status
from claude_memory.records.projects import GLOBAL
from claude_memory.service import redaction
from claude_memory.service.commit import commit
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.scrub import copies_out_of_reach, finish_purge
from claude_memory.service.tasks.sweep import run_sweep
from claude_memory.store import backups, claims, facts, maintenance, messages, projects, schema
from claude_memory.store.connection import StoreError

MAX_AGENT_BUDGET = 30
REDACTION_CHECK_SECONDS = 2


@implements(INIT_DATABASE)
async def init_database(memory: Memory, caller: Caller) -> DatabaseInfo:
    await memory.database.become_writer()
    return {"database": str(memory.database.path), "format": len(schema.MIGRATIONS)}


@implements(SWEEP)
async def sweep(memory: Memory, caller: Caller, *, budget_seconds: float = 5) -> SweepResult:
    if caller.is_agent:
        return await run_sweep(memory, min(budget_seconds, MAX_AGENT_BUDGET))
    result = await run_sweep(memory, budget_seconds, await _only_project(memory, caller))
    await finish_purge(memory)
    return result


@implements(REBUILD)
async def rebuild(memory: Memory, caller: Caller) -> RebuildResult:
    """Distill and resolve everything again, one project to a transaction. Corrections stay."""
    only = await _only_project(memory, caller)
    await memory.database.become_writer()
    project_ids = [only] if only else [*await memory.database.read(projects.load), GLOBAL]

    def one_project(work: UnitOfWork, project_id: int) -> int:
        session_ids = messages.session_ids(work.db, project_id)
        redistill(work, session_ids, keep_on_bug=True)
        work.invalidate(claims.all_folds(work.db, project_id))
        return len(session_ids)

    sessions = 0
    for done, project_id in enumerate(project_ids):
        caller.report(done, len(project_ids))
        sessions += await commit(memory, one_project, project_id)
    counts = await memory.database.read(facts.count, await memory.view(caller))
    return {"sessions": sessions, "facts": counts[Status.ACTIVE]}


@implements(REDACT)
async def redact(memory: Memory, caller: Caller, *, dry_run: bool = False) -> RedactResult:
    """Apply today's redaction rules to the whole store, and scrub what they take out."""
    automatic = backups.automatic(memory.settings.backups)
    result = await redaction.redact_store(memory, caller.report, dry_run=dry_run)
    found = any(result.counts.values())
    return {
        "redacted": result.counts,
        "examples": [{"id": example.id, "text": example.text} for example in result.examples],
        "backups_deleted": len(automatic) if found else 0,
        "out_of_reach": [
            *result.missing_snapshots,
            "the agents' own transcripts and prompt histories",
            *copies_out_of_reach(memory.settings),
        ],
        "problems": result.problems,
    }


@implements(CHECK_REDACTION)
async def check_redaction(memory: Memory, caller: Caller) -> RedactionCheck:
    """Whether `redact` would find something, as far as a short look can tell."""
    verdict = await redaction.check_redaction(memory, REDACTION_CHECK_SECONDS)
    return {"found": verdict.found, "finished": verdict.finished}


@implements(CHECK_INTEGRITY)
async def check(memory: Memory, caller: Caller) -> IntegrityCheck:
    """Reads the whole database, to find damage."""
    try:
        await memory.database.read(maintenance.require_intact, memory.database.path)
    except StoreError as error:
        return {"ok": False, "problem": str(error)}
    return {"ok": True, "problem": None}


async def _only_project(memory: Memory, caller: Caller) -> int | None:
    view = await memory.view(caller)
    if caller.folder and not view.project:
        raise UserError(f"nothing is stored for {caller.folder}")
    return view.project.id if view.project else None
