"""Caring for the store."""

import time
from pathlib import Path
from typing import Annotated

import typer

from claude_memory.cli.calling import absolute, call, everywhere
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, examples
from claude_memory.cli.output import emit, plural, say, size, tilde, warn
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json

commands = typer.Typer()

RESTORE_PATIENCE_SECONDS = 60


@commands.command(epilog=examples("sweep", "sweep --budget 30s"))
def sweep(
    budget: Annotated[str, typer.Option(metavar="TIME", help="Stop after this long.")] = "5s",
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    as_json: AsJson = False,
) -> None:
    """Expire stale proposals, drop old routine tool lines, and give space back."""
    from claude_memory.records.times import SECOND, parse_duration

    def show(result: Json) -> None:
        expired, removed = result["facts_expired"], result["messages_removed"]
        say(f"Expired {plural(expired, 'fact')} and removed {plural(removed, 'old message')}.")
        if not result["finished"]:
            say("The budget ran out. The next sweep goes on from here.")

    seconds = parse_duration(f"{budget}s" if budget[-1:].isdecimal() else budget) / SECOND
    emit(
        call("upkeep.sweep", everywhere(project, all_projects), budget_seconds=seconds),
        as_json,
        show,
    )


@commands.command(epilog=examples("rebuild"))
def rebuild(
    project: OnlyProject = None, all_projects: AllAsUsual = False, as_json: AsJson = False
) -> None:
    """Derive the facts again from the stored messages. Your corrections stay."""
    emit(
        call("upkeep.rebuild", everywhere(project, all_projects), doing="Rebuilding"),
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
        call("backups.backup", path=path and absolute(path)),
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

    def show(result: Json) -> None:
        say(f"Restored {plural(result['messages'], 'message')}. Transcripts fill in what is newer.")
        if result["kept"]:
            say(f"The database that was there is now {tilde(result['kept'])}.")

    if empty == bool(path):
        raise UsageError("name a backup file, or pass --empty")
    result = call("backups.restore", path=path and absolute(path))
    _wait_until_gone(Path(result.pop("staged")))
    emit(result, as_json, show)
    if not result["purges_carried_over"]:
        warn("the old database could not be read, so its purges were not carried over")


@commands.command("db:init", epilog=examples("db:init"))
def db_init(as_json: AsJson = False) -> None:
    """Create the database, or bring it up to date. Other commands do so as needed."""
    emit(call("upkeep.initialise"), as_json, lambda r: say(f"{tilde(r['database'])} is ready."))


def _wait_until_gone(staged: Path) -> None:
    """A running service takes the restored database up as it starts again."""
    deadline = time.monotonic() + RESTORE_PATIENCE_SECONDS
    while staged.exists():
        if time.monotonic() > deadline:
            raise UserError("the backup is ready, but the service has not taken it up: restart it")
        time.sleep(0.05)
