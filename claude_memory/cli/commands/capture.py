"""Commands that control capture: `ingest`, `pause`, `resume` and `sources`."""

import os
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, caller_everywhere, caller_here
from claude_memory.cli.options import AllAsUsual, AsJson, OnlyProject, examples
from claude_memory.cli.output import emit, fail_if_any, plural, say, size
from claude_memory.cli.views.sources import NO_TRANSCRIPTS, show_problems, show_sources, show_trace
from claude_memory.client.operations import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.contracts.capture import INGEST, IngestResult
from claude_memory.contracts.pausing import PAUSE, RESUME
from claude_memory.contracts.session_pauses import PAUSE_SESSION, RESUME_SESSION, SessionPauseResult
from claude_memory.contracts.sources import TRY_FILE
from claude_memory.contracts.status import LIST_SOURCES, SourceList

commands = typer.Typer()
sources = typer.Typer(epilog=examples("sources", "sources test session.jsonl"))
commands.add_typer(sources, name="sources")

SourceName = Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")]
OnlySession = Annotated[
    str | None,
    typer.Option(
        metavar="ID",
        help="Only this session. `this` is the agent's own, or else the project's latest.",
    ),
]


@commands.command(epilog=examples("ingest", "ingest ~/old-laptop/.claude/projects"))
def ingest(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH]...")] = None,
    source: SourceName = None,
    session_id: Annotated[
        str | None, typer.Option("--session_id", "--session-id", help="Only this session.")
    ] = None,
    transcript_path: Annotated[
        str | None, typer.Option("--transcript_path", "--transcript-path", help="One more PATH.")
    ] = None,
    reread: Annotated[
        bool, typer.Option("--reread", help="Read from the start, as after lifting an exclusion.")
    ] = False,
    project: OnlyProject = None,
    all_projects: AllAsUsual = False,
    as_json: AsJson = False,
) -> None:
    """Read what is new in these files or folders, or in every source."""

    def show(result: IngestResult) -> None:
        files, new = (
            plural(result["files"], "transcript"),
            plural(result["messages"], "new message"),
        )
        if result["files_read"] or result["messages"]:
            say(f"Read {result['files_read']:,} of {files} ({size(result['bytes'])}): {new}.")
        else:
            say(f"Nothing is new in {files}." if result["files"] else NO_TRANSCRIPTS)
        say(f"The memory holds {plural(result['facts'], 'active fact')}.")

    result = call(
        INGEST,
        caller_everywhere(project, all_projects),
        doing="Reading transcripts",
        paths=[absolute(path) for path in (*(paths or ()), transcript_path) if path],
        source=source,
        session_id=session_id,
        reread=reread,
        with_vectors=True,
    )
    emit(result, as_json, show)
    fail_if_any(result["problems"])


@commands.command(epilog=examples("pause", "pause --session this"))
def pause(session: OnlySession = None, as_json: AsJson = False) -> None:
    """Stop capturing. What is said until `resume` is never stored."""

    def show_session(result: SessionPauseResult) -> None:
        id = result["session_id"]
        say(f"Session {id} is paused: it is neither captured nor briefed.")
        say(f"What it said before is kept. `claude-memory forget --purge {id}` erases that.")

    if session is not None:
        emit(call(PAUSE_SESSION, caller_here(None), session=_named(session)), as_json, show_session)
        return
    try:  # A running service goes on capturing while config.toml has a mistake.
        result = call_service(PAUSE)
    except NoServiceError:
        result = call(PAUSE)
    emit(result, as_json, lambda _: say("Paused until `claude-memory resume`."))


@commands.command(epilog=examples("resume"))
def resume(session: OnlySession = None, as_json: AsJson = False) -> None:
    """Start capturing again."""
    emit(
        call(RESUME)
        if session is None
        else call(RESUME_SESSION, caller_here(None), session=_named(session)),
        as_json,
        lambda result: say("Capturing again." if result["was_paused"] else "It was not paused."),
    )


def _named(session: str) -> str:
    if session != "this":
        return session
    return os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID", "")


@sources.callback(invoke_without_command=True)
def list_sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List where transcripts are looked for, and what was found."""

    def show(result: SourceList) -> None:
        show_sources(result["sources"])
        show_problems(result["problems"])

    if context.invoked_subcommand is None:
        emit(result := call(LIST_SOURCES), as_json, show)
        raise typer.Exit(1 if result["problems"] else 0)


@sources.command("test", epilog=examples("sources test chat.jsonl --source mytool"))
def try_source(
    file: Annotated[str, typer.Argument(metavar="FILE")],
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Read it as this.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many lines to show.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """Show how each record of a file would be read, or why it is skipped. Nothing is stored."""
    result = call(TRY_FILE, path=absolute(file), source=source, limit=limit)
    emit(result, as_json, show_trace)
