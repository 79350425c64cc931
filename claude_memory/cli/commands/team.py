"""The commands that set up a team, and share facts with it."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AsJson, examples
from claude_memory.cli.output import dim, emit, fail_if_any, say, warn
from claude_memory.cli.views.facts import show_fact
from claude_memory.cli.views.team import show_roster, show_team
from claude_memory.contracts.team import (
    JOIN_TEAM,
    LEAVE_TEAM,
    LIST_SHARED,
    SHARE,
    TEAM_EXCHANGE,
    UNSHARE,
    Roster,
    SharedFacts,
    TeamStatus,
)
from claude_memory.errors import UsageError

if TYPE_CHECKING:
    from claude_memory.store.postgres import Connection

commands = typer.Typer()
team = typer.Typer(
    epilog=examples(
        "team init postgresql://owner@db/memory",
        "team add postgresql://owner@db/memory alice github.com/acme/shop",
        "team join postgresql://alice@db/memory",
    )
)
commands.add_typer(team, name="team")

Url = Annotated[str, typer.Argument(help="A postgresql:// URL, without the password.")]
Name = Annotated[str, typer.Argument(help="The member's role in PostgreSQL.")]


@team.callback(invoke_without_command=True)
def exchange(context: typer.Context, as_json: AsJson = False) -> None:
    """Exchange facts with your team now, and show its projects."""
    if context.invoked_subcommand is None:
        _show_state(call(TEAM_EXCHANGE), as_json)


@team.command()
def init(url: Url, as_json: AsJson = False) -> None:
    """As the database's owner: make the tables, and list the members."""
    with _as_owner(url) as db:
        from claude_memory.team import owner

        emit(owner.init(db), as_json, show_roster)


@team.command()
def add(
    url: Url,
    name: Name,
    repositories: Annotated[
        list[str], typer.Argument(metavar="REPOSITORY...", help="Git URLs, or checkouts.")
    ],
    as_json: AsJson = False,
) -> None:
    """As the owner: add a member to repositories. A new role's password is asked for."""
    with _as_owner(url) as db:
        from claude_memory.team import owner

        roster = owner.add(db, name, repositories, lambda: _new_password(name))
    emit(roster, as_json, show_roster)


@team.command()
def remove(
    url: Url,
    name: Name,
    repositories: Annotated[
        list[str] | None, typer.Argument(metavar="[REPOSITORY...]", help="By default, all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """As the owner: remove a member, and the facts that they shared."""

    def show(roster: Roster) -> None:
        show_roster(roster)
        if name not in roster["members"]:
            say(dim(f"{name} can still log in, and sees nothing. `DROP ROLE` ends the login."))

    with _as_owner(url) as db:
        from claude_memory.team import owner

        emit(owner.remove(db, name, repositories or []), as_json, show)


@team.command()
def join(url: Url, as_json: AsJson = False) -> None:
    """Start receiving your team's facts. None of yours leaves until you share it."""
    _show_state(call(JOIN_TEAM, caller_here(), url=url, password=_password_for(url)), as_json)


@team.command()
def leave(as_json: AsJson = False) -> None:
    """Take back what this machine shared, and drop the team's facts."""
    _show_state(call(LEAVE_TEAM), as_json)


@commands.command(epilog=examples("share 3f9a 77c1", "share"))
def share(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID...]", help="With none, list what you share.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give facts to your team, without their quotes."""
    if ids:
        emit(call(SHARE, ids=ids), as_json, _shown("`claude-memory unshare` takes that back."))
    else:
        result = call(LIST_SHARED)
        emit(result, as_json, _shown("" if result["facts"] else "You share nothing."))


@commands.command(epilog=examples("unshare 3f9a"))
def unshare(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Facts of your own.")],
    as_json: AsJson = False,
) -> None:
    """Take facts back from your team. You keep them."""
    emit(call(UNSHARE, ids=ids), as_json, _shown("That is yours alone until you `share` it."))


def _shown(hint: str) -> Callable[[SharedFacts], None]:
    def show(result: SharedFacts) -> None:
        for fact in result["facts"]:
            show_fact(fact)
        if hint:
            say(dim(hint))
        for problem in result["problems"]:
            warn(problem)

    return show


def _show_state(state: TeamStatus, as_json: bool) -> None:
    emit(state, as_json, show_team)
    fail_if_any(state["problems"])


@contextmanager
def _as_owner(url: str) -> Iterator["Connection"]:
    from claude_memory.store import postgres

    with postgres.connect(url, _password_for(url)) as db:
        yield db


def _password_for(url: str) -> str | None:
    """From PGPASSWORD, or asked for if the server wants one that ~/.pgpass does not have."""
    from claude_memory.store import postgres

    if not url.startswith(("postgresql://", "postgres://")):
        raise UsageError("the team's address must be a postgresql:// URL")
    if postgres.has_password(url):
        raise UsageError(
            "leave the password out of the URL, where other users can read it: "
            "it is asked for, or taken from PGPASSWORD or ~/.pgpass"
        )
    if (given := os.environ.get("PGPASSWORD")) or not sys.stdin.isatty():
        return given
    if not postgres.needs_password(url):
        return None
    return str(typer.prompt(f"Password for {postgres.describe(url)}", hide_input=True, err=True))


def _new_password(name: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    question = f"A password for {name}, or nothing if the server needs none"
    hidden = typer.prompt(
        question, "", hide_input=True, confirmation_prompt=True, show_default=False, err=True
    )
    return str(hidden)
