"""The `ask` command, and the `corpus` commands that tend saved searches."""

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
from claude_memory.cli.output import (
    aside,
    day,
    dim,
    emit,
    heading,
    plural,
    say,
    say_unbroken,
    short_id,
    table,
    tilde,
)
from claude_memory.contracts.ask import (
    ASK,
    LIST_CORPORA,
    REMOVE_CORPUS,
    SAVE_CORPUS,
    SHOW_CORPUS,
    AskResult,
    CorpusList,
    CorpusPage,
)
from claude_memory.records.text import one_line

CITED_CHARS = 160
UNCITED_CHARS = 400

commands = typer.Typer()
corpus = typer.Typer(
    help="Save a search, to ask or search within it.",
    no_args_is_help=True,
    epilog=examples('corpus save auth "login token session"', "corpus show auth"),
)
commands.add_typer(corpus, name="corpus")

Name = Annotated[str, typer.Argument(help="The corpus's name.")]


@commands.command(
    epilog=examples('ask "why did we drop Redis?"', 'ask --since 1w "what happened?"')
)
def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION")],
    corpus: Corpus = None,
    since: Since = None,
    follow_up: Annotated[
        bool, typer.Option("--continue", "-c", help="Follow up on the last question.")
    ] = False,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Have the model answer from the history, with citations."""
    result = call(
        ASK,
        caller_here(project, all_projects),
        question=" ".join(question),
        corpus=corpus,
        since=since,
        follow_up=follow_up,
    )
    emit(result, as_json, _show_answer)


@corpus.command()
def save(
    name: Name,
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY")] = None,
    kind: Kind = None,
    role: Role = None,
    agent: Agent = None,
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Save a query with its filters."""
    result = call(
        SAVE_CORPUS,
        caller_here(project, all_projects),
        name=name,
        query=" ".join(query or ()),
        kind=kind,
        role=role,
        agent=agent,
        branch=branch,
        file=file,
        session=session,
        since=since,
        until=until,
    )
    held = plural(result["messages"], "message")
    emit(result, as_json, lambda _: say(f"Saved {name}, which now holds {held}."))


@corpus.command("list")
def list_corpora(as_json: AsJson = False) -> None:
    """List the saved searches."""
    emit(call(LIST_CORPORA), as_json, _show_corpora)


@corpus.command()
def show(
    name: Name,
    tokens: Annotated[int, typer.Option(min=50, metavar="N", help="The budget.")] = 4000,
    as_json: AsJson = False,
) -> None:
    """Print a corpus as Markdown."""
    emit(call(SHOW_CORPUS, name=name, tokens=tokens), as_json, _show_page)


@corpus.command()
def remove(name: Name) -> None:
    """Remove a saved search. No message is touched."""
    call(REMOVE_CORPUS, name=name)
    say(f"Removed {name}.")


def _show_answer(result: AskResult) -> None:
    for statement in result["answer"] or ():
        say(statement["text"], *map(short_id, statement["cites"]))
    if result["answer"]:
        say()
        heading("Evidence")
    for item in result["evidence"]:
        text = one_line(item["text"], CITED_CHARS if result["answer"] else UNCITED_CHARS)
        say(short_id(item["id"]), dim(f"{item['kind']}, {day(item['at'])}:"), text, hang=9)
    if note := result.get("note"):
        say(note)


def _show_corpora(result: CorpusList) -> None:
    rows = [
        (
            c["name"],
            c["messages"],
            tilde(c["project"]) if c["project"] else "all",
            " ".join([c["query"], *(f"--{k} {v}" for k, v in c["filters"].items())]).strip(),
        )
        for c in result["corpora"]
    ]
    if rows:
        table(("Name", "Messages", "Project", "Search"), rows)
    else:
        say("None yet. `claude-memory corpus save NAME QUERY` saves one.")


def _show_page(page: CorpusPage) -> None:
    say_unbroken(page["text"])
    if page["left_out"]:
        aside(f"Left out for length: {plural(page['left_out'], 'message')}. See --tokens.")
