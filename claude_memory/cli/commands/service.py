"""Commands that run the service, and show its status and log."""

from contextlib import suppress
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, caller_everywhere
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, ProjectFolder, examples
from claude_memory.cli.output import dim, emit, plural, say, size, styled, tilde
from claude_memory.cli.streams import is_read
from claude_memory.cli.views.sources import show_problems, show_sources
from claude_memory.cli.views.sync import show_sync
from claude_memory.cli.views.team import show_team
from claude_memory.contracts.status import STATUS, StatusResult
from claude_memory.errors import UserError
from claude_memory.records.text import Json

commands = typer.Typer()

Agent = Annotated[str, typer.Option(metavar="NAME", help="The agent that runs this.")]


@commands.command(epilog=examples("status", "status --json"))
def status(
    project: OnlyProject = None, all_projects: AllAsUsual = False, as_json: AsJson = False
) -> None:
    """Show what is captured and whether anything is wrong. Exits 1 if so."""
    result = call(STATUS, caller_everywhere(project, all_projects), brief_in=absolute("."))
    emit(result, as_json, _show_status)
    raise typer.Exit(1 if result["problems"] else 0)


@commands.command(epilog=examples("logs", "logs --follow"))
def logs(
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep showing new events.")
    ] = False,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many to show.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show the service's log."""
    from claude_memory.cli.logs import latest_events, new_events, show_event
    from claude_memory.settings import load_settings

    def show(result: Json) -> None:
        for event in result["events"]:
            show_event(event)
        if lines and not result["events"] and not follow:
            say("The service has logged nothing yet.")

    path = load_settings().log_file
    arrivals = new_events(path) if follow else ()
    emit({"events": latest_events(path, lines)}, as_json, show)
    for event in arrivals:
        emit({"events": [event]}, as_json, show)
        if not is_read():
            break


@commands.command(epilog=examples("serve"))
def serve(on_demand: Annotated[bool, typer.Option("--on-demand", hidden=True)] = False) -> None:
    """Run the service in the foreground."""
    from claude_memory.daemon.main import run_service

    run_service(on_demand)


# `__main__` runs the next two itself. They stand here for `--help` and for completion.


@commands.command("serve-mcp", epilog=examples("serve-mcp"))
def serve_mcp(project: ProjectFolder = None, agent: Agent = "") -> None:
    """Serve MCP on standard input and output. An agent runs this."""


@commands.command(epilog=examples("hook < event.json"))
def hook(agent: Agent = "") -> None:
    """Handle the hook event on standard input. An agent runs this."""


def _how_it_starts() -> str:
    from claude_memory.install.journal import InstallJournal
    from claude_memory.install.service_managers import platform_manager
    from claude_memory.settings import load_settings

    if platform_manager().is_installed:
        return "`claude-memory service start` starts it"
    with suppress(UserError):  # A damaged record is for `doctor` to name.
        if InstallJournal.load(load_settings().data).placed:
            return "it starts with your next agent"
    return "`claude-memory init` installs it"


def _show_status(result: StatusResult) -> None:
    def row(label: str, *pieces: object) -> None:
        say(dim(f"{label:9}"), *pieces, hang=10)

    if result["running"]:
        how = "on demand, " if result["on_demand"] else ""
        row("Service", styled("running", "green"), f"({how}pid {result['pid']})")
    else:
        row("Service", styled("not running", "yellow"), f"({_how_it_starts()})")
    if result["paused"]:
        row("Capture", styled("paused", "yellow"), "(`claude-memory resume` ends the pause)")
    counts = [plural(result["messages"], "message"), plural(result["facts"], "fact")]
    counts += [f"{result['proposed']:,} proposed", plural(result["conflicts"], "conflict")]
    row("Memory", ", ".join(counts))
    tokens = result["tokens"]
    row("Tokens", f"{tokens['history']:,} in the history, {tokens['brief']:,} in the brief here")
    row("Store", tilde(result["database"]), f"({size(result['database_bytes'])})")
    if "sync" in result:
        show_sync(result["sync"])
    if "team" in result:
        show_team(result["team"])
    for label, feature in (("Semantic", result.get("semantic")), ("Model", result.get("model"))):
        if feature and feature.get("enabled", feature.get("backend") != "off"):
            shown = {
                k: v
                for k, v in feature.items()
                if k not in ("problem", "enabled") and v is not None
            }
            row(
                label, ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in shown.items())
            )
    say()
    show_sources([source for source in result["sources"] if source["found"]])
    show_problems(result["problems"])
