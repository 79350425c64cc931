"""The `publish` command, which writes facts into an instruction file."""

from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AsJson, ProjectFolder, examples
from claude_memory.cli.output import dim, emit, say, tilde
from claude_memory.contracts.publish import PUBLISH, PublishResult

commands = typer.Typer()


@commands.command(
    epilog=examples(
        "publish", "publish --mode local", "publish --granularity paths", "publish --target agents"
    )
)
def publish(
    mode: Annotated[
        str,
        typer.Option(
            metavar="shared|local",
            help="For the team, or for you alone (in CLAUDE.local.md, with your global facts).",
        ),
    ] = "shared",
    target: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="claude (a rule file), agents (AGENTS.md), gemini (GEMINI.md) or cursor.",
        ),
    ] = "claude",
    granularity: Annotated[
        str,
        typer.Option(
            metavar="repo|paths", help="One rule file, or one more for each folder named."
        ),
    ] = "repo",
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only facts that were said since then.")
    ] = None,
    add_import: Annotated[
        bool, typer.Option("--add-import", help="Also import the rule from .claude/CLAUDE.md.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the snapshot out again.")] = False,
    project: ProjectFolder = None,
    as_json: AsJson = False,
) -> None:
    """Write this project's facts into a file that agents load."""

    def show(result: PublishResult) -> None:
        for file in result["files"]:
            say(f"{file['status'].capitalize():9}", tilde(file["path"]))
            if mode == "local" and file["status"] == "created":
                say(dim("It holds your global facts, so keep it out of version control."))
        for text in result["added"]:
            say("  +", text)
        for text in result["removed"]:
            say("  -", text)
        if not result["files"]:
            say("There is no such snapshot here.")

    result = call(
        PUBLISH,
        caller_here(project),
        mode=mode,
        target=target,
        remove=remove,
        granularity=granularity,
        since=since,
        add_import=add_import,
    )
    emit(result, as_json, show)
