"""The `audit` command, which reports on the instruction files that Claude Code loads."""

import sys
from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AsJson, ProjectFolder, Yes, examples
from claude_memory.cli.output import (
    confirm,
    dim,
    emit,
    heading,
    plain,
    plural,
    say,
    say_unbroken,
    styled,
    table,
    tilde,
)
from claude_memory.contracts.audit import (
    APPLY_AUDIT_FIX,
    AUDIT,
    PLAN_AUDIT_FIX,
    AuditedFile,
    AuditFixResult,
    AuditReport,
    FindingJson,
)
from claude_memory.contracts.operation import CallerFields
from claude_memory.errors import UsageError, UserError

commands = typer.Typer()

_DIFF_COLORS = {"-": "red", "+": "green", "@": "cyan"}


@commands.command(
    epilog=examples(
        "audit", "audit --fix", "audit --max-tokens 4000", "audit --filter < files.json"
    )
)
def audit(
    fix: Annotated[
        bool, typer.Option("--fix", help="Remove exact repeats, after showing the diff.")
    ] = False,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Fail if more than this is loaded.")
    ] = None,
    filter_list: Annotated[
        bool,
        typer.Option("--filter", help="Print the JSON list of files on stdin without duplicates."),
    ] = False,
    yes: Yes = False,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show what Claude Code loads here, and what of it is repeated or out of date."""
    if filter_list:
        if fix or max_tokens is not None:
            raise UsageError("--filter goes with neither --fix nor --max-tokens")
        if sys.stdin.isatty():
            raise UsageError("--filter reads a JSON list of files on standard input: pipe one in")
        _filter()
        return
    fixed = _fix(caller_here(project), yes, as_json) if fix else None
    result = call(AUDIT, caller_here(project))
    emit({**result, **(fixed or {})}, as_json, lambda _: _show(result, fixed))
    if max_tokens is not None and result["tokens"] > max_tokens:
        raise UserError(f"{result['tokens']:,} tokens are loaded, over the limit of {max_tokens:,}")


def _filter() -> None:
    import json

    from claude_memory.audit.filter import without_duplicates

    say_unbroken(json.dumps(without_duplicates(sys.stdin.buffer.read())))


def _fix(caller: CallerFields, yes: bool, as_json: bool) -> AuditFixResult:
    plan = call(PLAN_AUDIT_FIX, caller)
    if not plan["diffs"]:
        return {"fixed": [], "backup": None}
    for line in "\n".join(plan["diffs"]).split("\n"):
        color = _DIFF_COLORS.get(line[:1])
        typer.echo(styled(line, color) if color else plain(line), err=as_json)
    confirm(f"Change {plural(len(plan['diffs']), 'file')}?", yes)
    return call(APPLY_AUDIT_FIX, caller, digest=plan["digest"])


def _show(result: AuditReport, fixed: AuditFixResult | None) -> None:
    if fixed and fixed["fixed"]:
        changed = plural(len(fixed["fixed"]), "file")
        say(f"Changed {changed}. The old text is in {tilde(fixed['backup'])}\n")
    elif fixed:
        say("There is no exact repeat that is safe to remove.\n")
    _show_files("Loaded in every conversation", result["files"])
    _show_files("Loaded when needed", result["on_demand"])
    for note in result["notes"]:
        say(dim(f"{tilde(note['path'])}: {note['note']}"))
    if result["notes"]:
        say()
    for finding in result["findings"]:
        _show_finding(finding)
    now, after = result["tokens"], max(result["tokens"] - result["wasted_tokens"], 0)
    if not result["findings"]:
        say(f"Nothing to fix. {plural(now, 'token')} in {plural(len(result['files']), 'file')}.")
        return
    count = plural(len(result["findings"]), "finding")
    say(f"\n{count}. {plural(now, 'token')} now, {after:,} after the fixes.")
    if fixable := sum(finding["fixable"] for finding in result["findings"]):
        say(dim(f"`claude-memory audit --fix` mends {fixable} of them."))


def _show_files(title: str, files: list[AuditedFile]) -> None:
    if files:
        heading(title)
        rows = [(f"{f['tokens']:6,}", f["scope"], tilde(f["path"]), f["reason"]) for f in files]
        table(("TOKENS", "SCOPE", "FILE", "WHY"), rows)
        say()


def _show_finding(finding: FindingJson) -> None:
    cost = dim(f"({plural(finding['tokens'], 'token')})") if finding["tokens"] else ""
    say(styled(f"{tilde(finding['path'])}:{finding['line']}", "yellow"), finding["message"], cost)
    say(dim(finding["fix"]), indent=2)
