"""Operations that audit the instruction files which Claude Code loads in the caller's folder."""

from claude_memory.audit.findings import Finding, wasted_tokens
from claude_memory.audit.fix import FileEdit, apply_edits, digest_of, edits_for
from claude_memory.audit.run import AuditResult, Knowledge, run_audit
from claude_memory.contracts.audit import (
    APPLY_AUDIT_FIX,
    AUDIT,
    PLAN_AUDIT_FIX,
    AuditedFile,
    AuditFixResult,
    AuditPlan,
    AuditReport,
    FindingJson,
)
from claude_memory.errors import UserError
from claude_memory.files.disk import explained_errors
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.instructions.claude_code import LoadedFile
from claude_memory.projects.locate import is_gone, read_place
from claude_memory.records.facts import Status
from claude_memory.records.projects import View
from claude_memory.records.text import count_tokens, storable
from claude_memory.records.times import now, to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store import facts, projects
from claude_memory.store.connection import Db


@implements(AUDIT)
async def report(memory: Memory, caller: Caller) -> AuditReport:
    found = await _audit(memory, caller)
    files = [_file_json(file) for file in found.files]
    return {
        "files": files,
        "on_demand": [_file_json(file) for file in found.on_demand],
        "notes": [{"path": storable(path), "note": storable(note)} for path, note in found.notes],
        "findings": [_finding_json(finding) for finding in found.findings],
        "tokens": sum(file["tokens"] for file in files),
        "wasted_tokens": wasted_tokens(found.findings),
    }


@implements(PLAN_AUDIT_FIX)
async def plan(memory: Memory, caller: Caller) -> AuditPlan:
    """The diffs that `fix` would apply, and the digest that it asks for."""
    edits = await _edits(memory, caller)
    return {"diffs": [storable(edit.diff) for edit in edits], "digest": digest_of(edits)}


@implements(APPLY_AUDIT_FIX)
async def fix(memory: Memory, caller: Caller, *, digest: str) -> AuditFixResult:
    edits = await _edits(memory, caller)
    if digest_of(edits) != digest:
        raise UserError(
            "the files changed after the diff was shown, so nothing was done: try again"
        )
    backups = memory.settings.data / "audit-backups" / to_iso(now()).replace(":", "")
    with explained_errors():
        await in_folder(
            caller.folder or "", apply_edits, edits, backups, timeout=LONG_TIMEOUT_SECONDS
        )
    return {"fixed": [storable(edit.path) for edit in edits], "backup": str(backups)}


async def _audit(memory: Memory, caller: Caller) -> AuditResult:
    if caller.folder is None or await in_folder(caller.folder, is_gone, caller.folder):
        raise UserError(f"{caller.folder} is not a folder")
    known = await memory.database.read(_knowledge, await memory.view(caller))
    # Or a denied folder would pass for one with no instructions.
    await in_folder(caller.folder, read_place, caller.folder)
    return await in_folder(
        caller.folder, run_audit, caller.folder, known, timeout=LONG_TIMEOUT_SECONDS
    )


async def _edits(memory: Memory, caller: Caller) -> list[FileEdit]:
    found = await _audit(memory, caller)
    with explained_errors():
        return await in_folder(
            caller.folder or "", edits_for, found.findings, timeout=LONG_TIMEOUT_SECONDS
        )


def _knowledge(db: Db, view: View) -> Knowledge:
    return Knowledge(
        projects=[project for project in projects.load(db).values() if not project.merged_into],
        folders=projects.folders_of(db, view.project_id),
        facts=facts.visible(db, view, [Status.ACTIVE, Status.SUPERSEDED]),
    )


def _file_json(file: LoadedFile) -> AuditedFile:
    patterns = file.document.paths
    return {
        "path": storable(file.path),
        "scope": file.route.scope.value,
        "reason": storable(file.route.reason + f" for {', '.join(patterns)}" * bool(patterns)),
        "tokens": count_tokens(file.document.text),
    }


def _finding_json(finding: Finding) -> FindingJson:
    other = finding.other
    return {
        "kind": finding.kind.value,
        "path": storable(finding.at.path),
        "line": finding.at.line,
        "tokens": finding.tokens,
        "message": storable(finding.message),
        "fix": storable(finding.fix),
        "fixable": bool(finding.removable),
        "other": {"path": storable(other.path), "line": other.line} if other else None,
    }
