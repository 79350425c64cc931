"""Distilling with a model."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_everywhere
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, examples
from claude_memory.cli.output import dim, emit, plural, say, say_unbroken, warn
from claude_memory.contracts.distill import DISTILL, ESTIMATE_DISTILL, NEXT_REQUEST, TAKE_ANSWER
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json, decode_saved

commands = typer.Typer()

NONE_WAITING = "No turns are waiting for a model. `claude-memory ingest` reads any that are new."


@commands.command(
    epilog=examples(
        "distill --dry-run", "distill --since 2w", "distill --next", "distill --answer -"
    )
)
def distill(
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only turns from then on, such as 2w.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cost, and stop.")] = False,
    reread: Annotated[
        bool, typer.Option("--reread", help="Also the turns that an older version had read.")
    ] = False,
    next_request: Annotated[
        bool, typer.Option("--next", help="Print the next request, for any model to answer.")
    ] = False,
    answer: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take a request's answer; - is stdin.")
    ] = None,
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    as_json: AsJson = False,
) -> None:
    """Have a model read the turns it has not seen."""
    if dry_run + next_request + (answer is not None) > 1:
        raise UsageError("give only one of --dry-run, --next and --answer")
    caller = caller_everywhere(project, all_projects)
    if answer is not None:
        emit(call(TAKE_ANSWER, caller, answer=_read(answer)), as_json, _show_answer)
    elif next_request:
        emit(call(NEXT_REQUEST, caller, since=since, reread=reread), as_json, _show_request)
    elif dry_run:
        emit(call(ESTIMATE_DISTILL, caller, since=since, reread=reread), as_json, _show_estimate)
    else:
        result = call(DISTILL, caller, doing="Distilling", since=since, reread=reread)
        emit(result, as_json, _show_run)
        if result["problem"]:
            raise UserError(result["problem"])


def _read(name: str) -> str:
    try:
        return decode_saved(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def _show_request(result: Json) -> None:
    """Only the request goes to standard output, so that it can be piped to a model."""
    if (request := result["request"]) is None:
        warn("Nothing is left to read.")
        return
    schema = json.dumps(request["schema"], separators=(",", ":"))
    say_unbroken(f"{request['instructions']}\n\nThe answer's schema: {schema}\n\n{request['text']}")
    left = plural(result["remaining"], "request")
    warn(f"About {left} left, with this one. Give the answer to `claude-memory distill --answer`.")


def _show_answer(result: Json) -> None:
    if result["stale"]:
        say("Nothing changed: that request is answered already, or out of date.")
        return
    counts = (
        f"{result[name]} {name}" for name in ("added", "again", "edited", "retired", "dropped")
    )
    say(f"Read {plural(result['turns'], 'turn')}: {', '.join(counts)}.")
    for cause in result["drop_causes"]:
        say(dim(cause), indent=2)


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
    if result["dropped"]:
        say(f"Dropped for lack of evidence: {plural(result['dropped'], 'change')}.")
    if result["capped"]:
        say("Stopped: the next request would pass model.daily_tokens. A day ends at 00:00 UTC.")
    if result["waiting"]:
        say(f"Still waiting: {plural(result['waiting'], 'turn')}.")
    if result["parked"]:
        hint = dim("`claude-memory distill` tries once more.")
        say(f"Parked after three tries: {plural(result['parked'], 'turn')}.", hint)
    if not any(result.values()):
        say(NONE_WAITING)
