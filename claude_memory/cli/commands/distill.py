"""The `distill` command, which has a model extract facts."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_everywhere, caller_here
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, ProjectFolder, examples
from claude_memory.cli.output import dim, emit, say
from claude_memory.cli.views.distill import (
    save_model_key,
    show_answer,
    show_estimate,
    show_request,
    show_run,
)
from claude_memory.contracts.distill import DISTILL, ESTIMATE_DISTILL, NEXT_REQUEST, TAKE_ANSWER
from claude_memory.contracts.modes import MODE, ModeResult
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import decode_saved

commands = typer.Typer()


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
        emit(call(TAKE_ANSWER, caller, answer=_read(answer)), as_json, show_answer)
    elif next_request:
        emit(call(NEXT_REQUEST, caller, since=since, reread=reread), as_json, show_request)
    elif dry_run:
        emit(call(ESTIMATE_DISTILL, caller, since=since, reread=reread), as_json, show_estimate)
    else:
        from claude_memory.settings import load_settings

        save_model_key(load_settings().model.api_key_env)
        result = call(DISTILL, caller, doing="Distilling", since=since, reread=reread)
        emit(result, as_json, show_run)
        if result["problem"]:
            raise UserError(result["problem"])


@commands.command(epilog=examples("mode", "mode research"))
def mode(
    name: Annotated[str | None, typer.Argument(help="code, quiet, research or your own.")] = None,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """Show or choose what a model looks for in this project."""

    def show(result: ModeResult) -> None:
        for known, description in result["modes"].items():
            say("*" if known == result["mode"] else " ", known, dim(description))

    emit(call(MODE, caller_here(project), name=name), as_json, show)


def _read(name: str) -> str:
    try:
        return decode_saved(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None
