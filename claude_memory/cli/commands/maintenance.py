"""Commands that maintain the store: `sweep`, `rebuild`, `backup`, `restore` and `db:init`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, caller_everywhere
from claude_memory.cli.options import AllAsUsual, AsJson, DryRun, OnlyProject, Yes, examples
from claude_memory.cli.output import confirm, emit, fail_if_any, plural, say, size, tilde, warn
from claude_memory.contracts.backups import BACK_UP, RESTORE_BACKUP, RestoreResult
from claude_memory.contracts.maintenance import (
    INIT_DATABASE,
    REBUILD,
    REDACT,
    SWEEP,
    RedactResult,
    SweepResult,
)
from claude_memory.errors import UsageError, UserError
from claude_memory.records.ids import SHORT_ID

commands = typer.Typer()

RESTORE_TIMEOUT_SECONDS = 60
NO_SECRETS = "Today's rules find no secret in what is stored."


@commands.command(epilog=examples("sweep", "sweep --budget 30s"))
def sweep(
    budget: Annotated[str, typer.Option(metavar="TIME", help="Stop after this long.")] = "5s",
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    as_json: AsJson = False,
) -> None:
    """Expire stale proposals, drop old routine tool lines, and give space back."""
    from claude_memory.records.times import SECOND, parse_duration

    def show(result: SweepResult) -> None:
        expired, removed = result["facts_expired"], result["messages_removed"]
        say(f"Expired {plural(expired, 'fact')} and removed {plural(removed, 'old message')}.")
        if not result["finished"]:
            say("The budget ran out. The next sweep goes on from here.")

    seconds = parse_duration(f"{budget}s" if budget[-1:].isdecimal() else budget) / SECOND
    emit(
        call(SWEEP, caller_everywhere(project, all_projects), budget_seconds=seconds),
        as_json,
        show,
    )


@commands.command(epilog=examples("rebuild", "rebuild --redact"))
def rebuild(
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    redact: Annotated[
        bool, typer.Option("--redact", help="Instead, take secrets out of what is stored.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Derive the facts again from the stored messages. Your corrections stay."""
    if redact:
        if project is not None:
            raise UsageError("--redact takes in every project: leave out --project")
        _redact(dry_run, yes, as_json)
        return
    if dry_run:
        raise UsageError("--dry-run goes with --redact")
    emit(
        call(REBUILD, caller_everywhere(project, all_projects), doing="Rebuilding"),
        as_json,
        lambda r: say(
            f"Read {plural(r['sessions'], 'session')}: {plural(r['facts'], 'active fact')}."
        ),
    )


@commands.command(epilog=examples("backup", "backup ~/memory-copy.db"))
def backup(
    path: Annotated[str | None, typer.Argument(metavar="[FILE]")] = None, as_json: AsJson = False
) -> None:
    """Take a consistent copy of the database, even while the service runs."""
    emit(
        call(BACK_UP, path=path and absolute(path)),
        as_json,
        lambda result: say(f"Wrote {tilde(result['path'])} ({size(result['bytes'])})."),
    )


@commands.command(epilog=examples("restore ~/memory-copy.db", "restore --empty"))
def restore(
    path: Annotated[str | None, typer.Argument(metavar="[FILE]")] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Start afresh, with no backup.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the database's place. The present database is kept."""
    from claude_memory.settings import load_settings

    def show(result: RestoreResult) -> None:
        say(f"Restored {plural(result['messages'], 'message')}. Transcripts fill in what is newer.")
        if result["kept"]:
            say(f"The database that was there is now {tilde(result['kept'])}.")
        if load_settings().team_file.exists():
            say(
                "What you share with your team is as of the backup: `claude-memory share` lists it."
            )

    if empty == bool(path):
        raise UsageError("name a backup file, or pass --empty")
    result = call(RESTORE_BACKUP, path=path and absolute(path))
    _wait_until_gone(Path(result["staged"]))
    public = {name: value for name, value in result.items() if name != "staged"}
    emit(public, as_json, lambda _: show(result))
    if not result["purges_carried_over"]:
        warn("the old database could not be read, so its purges were not carried over")


@commands.command("db:init", epilog=examples("db:init"))
def db_init(as_json: AsJson = False) -> None:
    """Create the database, or bring it up to date. Other commands do so as needed."""
    emit(
        call(INIT_DATABASE),
        as_json,
        lambda r: say(f"{tilde(r['database'])} is ready."),
    )


def _redact(dry_run: bool, yes: bool, as_json: bool) -> None:
    if dry_run or not yes:
        plan = call(REDACT, doing="Looking for secrets", dry_run=True)
        if dry_run or not _redacted_records(plan):
            emit(plan, as_json, lambda plan: say(_preview(plan)))
            return
        confirm(f"{_preview(plan)}\nIt cannot be undone. Go on?", yes)
    emit(report := call(REDACT, doing="Redacting"), as_json, _show_redaction)
    fail_if_any(report["problems"])


def _redacted_records(report: RedactResult) -> str:
    """Such as "2 messages, 1 title". Empty if there are none."""
    counts = report["redacted"].items()
    return ", ".join(plural(count, name.removesuffix("s")) for name, count in counts if count)


def _preview(plan: RedactResult) -> str:
    if not (records := _redacted_records(plan)):
        return NO_SECRETS
    lines = [f"This takes secrets out of {records}."]
    lines += [f"  {example['id'][:SHORT_ID]} {example['text']}" for example in plan["examples"]]
    if more := plan["redacted"]["messages"] - len(plan["examples"]):
        lines.append(f"  and {more:,} more")
    if plan["backups_deleted"]:
        lines.append("The automatic backups are deleted too.")
    return "\n".join(lines)


def _show_redaction(report: RedactResult) -> None:
    if not (records := _redacted_records(report)):
        say(NO_SECRETS)
        return
    left = ", but some text is left" if report["problems"] else ""
    say(f"Redacted {records}{left}. These copies are out of reach:")
    for copy in report["out_of_reach"]:
        say("-", copy, indent=2, hang=2)


def _wait_until_gone(staged: Path) -> None:
    """A running service takes the restored database up as it starts again."""
    deadline = time.monotonic() + RESTORE_TIMEOUT_SECONDS
    while staged.exists():
        if time.monotonic() > deadline:
            raise UserError("the backup is ready, but the service has not taken it up: restart it")
        time.sleep(0.05)
