"""Commands that query the memory and browse its history."""

from typing import Annotated

import typer

from claude_memory.cli.filter_options import (
    Agent,
    Branch,
    Corpus,
    File,
    Kind,
    Role,
    Session,
    Since,
    Until,
)
from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AllProjects, AsJson, ProjectFolder, examples
from claude_memory.cli.output import aside, dim, emit, heading, say, say_unbroken, warn
from claude_memory.cli.views.facts import show_fact
from claude_memory.cli.views.messages import (
    show_file_history,
    show_message,
    show_note,
    show_recap,
    show_session,
    show_turn,
)
from claude_memory.cli.views.suggestions import suggest_agents, suggest_where_to_look
from claude_memory.contracts.brief import BRIEF, BriefResult
from claude_memory.contracts.history import (
    GET,
    LIST_SESSIONS,
    RECAP,
    TIMELINE,
    GetResult,
    RecapResult,
    SessionList,
    Timeline,
)
from claude_memory.contracts.search import RECALL, SEARCH, RecallResult, SearchResult
from claude_memory.contracts.shapes import ShownMessage

commands = typer.Typer()

Words = Annotated[
    list[str],
    typer.Argument(
        metavar="QUERY", help="A question, words or a name. Put -- before one that starts with -."
    ),
]
Also = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Another wording of the query; may be repeated."),
]
AtMost = Annotated[
    int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="At most so many.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="At most so many.")]
Offset = Annotated[int, typer.Option(min=0, metavar="N", help="Skip so many.")]


@commands.command(epilog=examples('recall "which database do we use?"', "recall src/billing.py"))
def recall(
    query: Words,
    also: Also = None,
    limit: Limit = 10,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Answer from the facts, then from past conversations."""

    def show(result: RecallResult) -> None:
        if result["facts"]:
            heading("Facts")
        for fact in result["facts"]:
            show_fact(fact, receipts=1)
        if published := result.get("published", []):
            heading("Published by others")
        for line in published:
            say(line["text"], dim(line["path"]), indent=2)
        _show_matches(result, result["messages"], all_projects)
        if not (result["facts"] or published or result["messages"] or "file_history" in result):
            suggest_where_to_look(all_projects)

    caller = caller_here(project, all_projects)
    emit(call(RECALL, caller, query=" ".join(query), also=also, limit=limit), as_json, show)


@commands.command(
    epilog=examples(
        'search "why did we drop merge-base?"',
        "search '\"connection refused\"' --role tool --since 2w",
        "search --kind commit --since 1w",
    )
)
def search(
    query: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY",
            help="A question, words or a name; optional with a filter. "
            "Put -- before one that starts with -.",
        ),
    ] = None,
    also: Also = None,
    kind: Kind = None,
    role: Role = None,
    agent: Agent = None,
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    corpus: Corpus = None,
    limit: Limit = 10,
    offset: Offset = 0,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Find messages in past conversations."""

    def show(result: SearchResult) -> None:
        _show_matches(result, result["results"], all_projects)
        if not (result["results"] or "file_history" in result or corpus):
            suggest_where_to_look(all_projects)
        if agent and not result["results"]:
            suggest_agents(agent)

    result = call(
        SEARCH,
        caller_here(project, all_projects),
        query=" ".join(query) if query else None,
        also=also,
        kind=kind,
        limit=limit,
        offset=offset,
        role=role,
        agent=agent,
        branch=branch,
        file=file,
        session=session,
        since=since,
        until=until,
        corpus=corpus,
    )
    emit(result, as_json, show)


@commands.command(epilog=examples("recap", "recap --since 1w", "recap --session 7c1e"))
def recap(
    since: Since = None,
    session: Session = None,
    branch: Branch = None,
    limit: AtMost = None,
    offset: Offset = 0,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show what was asked, done and left open in the latest session, or in others."""

    def show(result: RecapResult) -> None:
        for found in result["sessions"]:
            show_recap(found, with_project=all_projects)
        show_note(result)
        if not result["total"]:
            suggest_where_to_look(all_projects)

    caller = caller_here(project, all_projects)
    result = call(
        RECAP,
        caller,
        since=since,
        session=session,
        branch=branch,
        limit=limit,
        offset=offset,
    )
    emit(result, as_json, show)


@commands.command(epilog=examples("sessions", "sessions --file src/tax.py --since 2w"))
def sessions(
    kind: Kind = None,
    role: Role = None,
    agent: Agent = None,
    branch: Branch = None,
    file: File = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 20,
    offset: Offset = 0,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """List past conversations, the latest first."""

    def show(result: SessionList) -> None:
        if not result["total"]:
            say("No sessions.")
            suggest_where_to_look(all_projects)
        elif not result["sessions"]:
            say(f"--offset {offset} is past the last of {result['total']:,}.")
        for session in result["sessions"]:
            show_session(session, with_project=all_projects)
        show_note(result)

    caller = caller_here(project, all_projects)
    result = call(
        LIST_SESSIONS,
        caller,
        limit=limit,
        offset=offset,
        kind=kind,
        role=role,
        agent=agent,
        branch=branch,
        file=file,
        since=since,
        until=until,
    )
    emit(result, as_json, show)


@commands.command(
    epilog=examples("timeline 3f9a", "timeline --talk --tail 10", "timeline --file app.py")
)
def timeline(
    id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A message, a fact or a session.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="A whole session.")] = None,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="A file's history.")] = None,
    tail: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The last so many of the session.")
    ] = None,
    talk: Annotated[bool, typer.Option("--talk", help="Only requests and answers.")] = False,
    limit: AtMost = None,
    offset: Annotated[int | None, typer.Option(min=0, metavar="N", help="Skip so many.")] = None,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show what surrounds a message, or a session, or a file's history."""

    def show(result: Timeline) -> None:
        if "session" in result:
            show_session(result["session"])
            say()
        for message in result["messages"]:
            show_turn(message, marked=message["id"] == result.get("anchor"))
        show_note(result)

    caller = caller_here(project, all_projects)
    result = call(
        TIMELINE,
        caller,
        id=id,
        session=session,
        file=file,
        limit=limit,
        offset=offset,
        tail=tail,
        talk=talk,
    )
    emit(result, as_json, show)


@commands.command(epilog=examples("show 3f9a 77b0"))
def show(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Of messages or facts.")],
    as_json: AsJson = False,
) -> None:
    """Print messages or facts in full."""

    def show_all(result: GetResult) -> None:
        for message in result["messages"]:
            show_message(message, with_project=True)
        for fact in result["facts"]:
            show_fact(fact, receipts=None)

    result = call(GET, ids=ids)
    emit(result, as_json, show_all)
    if "missing" in result:
        warn(result["note"])
        raise typer.Exit(1)


@commands.command(epilog=examples("context", "context --json"))
def context(project: ProjectFolder = None, as_json: AsJson = False) -> None:
    """Print the brief that an agent gets at the start of a conversation."""

    def show(result: BriefResult) -> None:
        if result["text"]:
            say_unbroken(result["text"])
        else:
            aside("The brief is empty here.")

    emit(call(BRIEF, caller_here(project)), as_json, show)


def _show_matches(
    result: RecallResult | SearchResult, messages: list[ShownMessage], all_projects: bool
) -> None:
    if "file_history" in result:
        show_file_history(result["file_history"])
    if messages and (result.get("facts") or "file_history" in result):
        heading("Messages")
    for message in messages:
        show_message(message, with_project=all_projects)
    show_note(result)
