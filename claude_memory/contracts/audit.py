"""Results and handles for auditing instruction files."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class AuditedFile(TypedDict):
    """An instruction file, why it is loaded, and what it costs."""

    path: str
    scope: str
    reason: str
    tokens: int


class FileNote(TypedDict):
    """A remark on a file that is not a finding."""

    path: str
    note: str


class FileLine(TypedDict):
    """A line of an instruction file."""

    path: str
    line: int


class FindingJson(FileLine):
    """A repeated or outdated passage, and how to fix it."""

    kind: str
    tokens: int
    message: str
    fix: str
    fixable: bool
    other: FileLine | None


class AuditReport(TypedDict):
    """What Claude Code loads in a folder, and what is wrong with it."""

    files: list[AuditedFile]
    on_demand: list[AuditedFile]
    notes: list[FileNote]
    findings: list[FindingJson]
    tokens: int
    wasted_tokens: int


class AuditPlan(TypedDict):
    """The diffs that a fix would apply, and the digest that confirms them."""

    diffs: list[str]
    digest: str


class AuditFixResult(TypedDict):
    """The files that a fix changed, and the folder that holds their old text."""

    fixed: list[str]
    backup: str | None


AUDIT = Operation[AuditReport]("audit.report")
PLAN_AUDIT_FIX = Operation[AuditPlan]("audit.plan")
APPLY_AUDIT_FIX = Operation[AuditFixResult]("audit.fix")
