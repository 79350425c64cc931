"""Distilling with a model."""

from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_everywhere
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, examples
from claude_memory.cli.output import dim, emit, plural, say
from claude_memory.errors import UserError
from claude_memory.records.text import Json

commands = typer.Typer()

NONE_WAITING = "No turns are waiting for a model. `claude-memory ingest` reads any that are new."


@commands.command(epilog=examples("distill --dry-run", "distill --since 2w"))
def distill(
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only turns from then on, such as 2w.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cost, and stop.")] = False,
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    as_json: AsJson = False,
) -> None:
    """Have a model read the turns it has not seen."""
    if dry_run:
        emit(
            call("distill.estimate", caller_everywhere(project, all_projects), since=since),
            as_json,
            _show_estimate,
        )
        return
    result = call(
        "distill.run", caller_everywhere(project, all_projects), doing="Distilling", since=since
    )
    emit(result, as_json, _show_run)
    if result["problem"]:
        raise UserError(result["problem"])


def _show_estimate(result: Json) -> None:
    if not result["turns"]:
        say(NONE_WAITING)
        return
    work = f"{plural(result['turns'], 'turn')} of {plural(result['sessions'], 'session')}"
    cost = f"{plural(result['requests'], 'request')} and about {plural(result['tokens'], 'token')}"
    say(f"Reading {work} would take {cost}.")
    cap, spent = result["daily_tokens"], result["tokens_today"]
    say(f"Today, {spent:,} of the daily {plural(cap, 'token')} have been spent.")
    if cap and spent + result["tokens"] > cap:
        say(f"At that cap it would take {plural(-(-(spent + result['tokens']) // cap), 'day')}.")
    if result["backend"] == "off":
        say(dim("No model is set, so nothing is sent: see model.backend."))


def _show_run(result: Json) -> None:
    if result["requests"]:
        found = (
            f"Read {plural(result['turns'], 'turn')} and found {plural(result['facts'], 'fact')}"
        )
        say(f"{found}, for {plural(result['tokens'], 'token')}.")
    if result["capped"]:
        say("Stopped: the next request would pass model.daily_tokens. A day ends at 00:00 UTC.")
    if result["waiting"]:
        say(f"Still waiting: {plural(result['waiting'], 'turn')}.")
    if result["parked"]:
        hint = dim("`claude-memory distill` tries once more.")
        say(f"Parked after three tries: {plural(result['parked'], 'turn')}.", hint)
    if not any(result.values()):
        say(NONE_WAITING)
