"""The `sync` commands, which keep one memory on several machines."""

import os
import re
import sys
from functools import partial
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call
from claude_memory.cli.options import AsJson, examples
from claude_memory.cli.output import dim, emit, fail_if_any, plural, say, say_unbroken
from claude_memory.cli.views.sync import show_sync
from claude_memory.contracts.sync import SYNC, SYNC_LEAVE, SYNC_SETUP, SYNC_STATUS, SetupResult
from claude_memory.errors import UsageError

_LIKE_AN_ADDRESS = re.compile(r"://|^postgres(?:ql)?:|^(?:host|dbname|user|password)=")
_STRAY_AT_SIGN = re.compile("[@/].*@")
"""PostgreSQL would take part of the password for the host or the database, which errors show."""

commands = typer.Typer()
sync = typer.Typer(epilog=examples("sync setup ~/Dropbox/memory", "sync", "sync status"))
commands.add_typer(sync, name="sync")


@sync.callback(invoke_without_command=True)
def exchange(context: typer.Context, as_json: AsJson = False) -> None:
    """Exchange records with your other machines now."""
    if context.invoked_subcommand is None:
        result = call(SYNC, doing="Syncing")
        summary = f"Sent {plural(result['sent'], 'record')}, and received {result['received']:,}."
        emit(result, as_json, lambda _: say(summary))
        fail_if_any(result["problems"])


@sync.command()
def setup(
    remote: Annotated[str, typer.Argument(help="A folder, or a postgresql:// URL.")],
    as_json: AsJson = False,
) -> None:
    """Start syncing. The first machine makes the key, and later ones ask for it."""
    is_url = remote.startswith(("postgresql://", "postgres://"))
    if not remote or (not is_url and _LIKE_AN_ADDRESS.search(remote)):
        raise UsageError("the remote must be a folder or a postgresql:// URL")
    if is_url and _STRAY_AT_SIGN.search(remote.partition("://")[2].partition("?")[0]):
        raise UsageError("an @ or / in the URL's password must be escaped: give it in PGPASSWORD")
    password = os.environ.get("PGPASSWORD") if is_url else None
    join = partial(call, SYNC_SETUP, remote=remote if is_url else absolute(remote))
    result = join(password=password)
    if not result["joined"]:
        result = join(password=password, key=_read_key())
    emit(result, as_json, _show_setup)


@sync.command()
def status(as_json: AsJson = False) -> None:
    """Show each device and its lag."""
    result = call(SYNC_STATUS)
    emit(result, as_json, show_sync)
    fail_if_any(result["problems"])


@sync.command()
def leave(as_json: AsJson = False) -> None:
    """Stop syncing, and forget the key. The memory here and the remote are kept."""
    emit(call(SYNC_LEAVE), as_json, show_sync)


def _read_key() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("The key from your first machine", hide_input=True, err=True))
    return sys.stdin.readline()


def _show_setup(result: SetupResult) -> None:
    say(f"This machine now syncs with {result['remote']}.")
    if result["key"]:
        say("Keep this key. Your other machines need it, and the remote is unreadable without it:")
        say_unbroken(result["key"])
    say(dim("The service does the rest. Without it, run `claude-memory sync`."))
