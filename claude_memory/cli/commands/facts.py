"""Commands that read facts: `facts`, `explain`, `conflicts` and `changes`."""

from itertools import groupby
from typing import Annotated

import typer

from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.options import AllProjects, AsJson, FactId, ProjectFolder, examples
from claude_memory.cli.output import (
    BELOW_ID,
    dim,
    emit,
    heading,
    minute,
    say,
    short_id,
    styled,
    tilde,
)
from claude_memory.cli.views.facts import show_conflict, show_fact, show_receipt
from claude_memory.cli.views.suggestions import suggest_where_to_look
from claude_memory.contracts.facts import (
    EXPLAIN,
    LIST_CHANGES,
    LIST_CONFLICTS,
    LIST_FACTS,
    ChangeList,
    ConflictList,
    Explanation,
    FactList,
)
from claude_memory.records.text import one_line

commands = typer.Typer()

_CHANGE_COLORS = {"added": "green", "edited": "blue", "disputed": "yellow"}


@commands.command(epilog=examples("facts", "facts --status all", "facts --as-of 2026-03-14"))
def facts(
    status: Annotated[
        str,
        typer.Option(
            metavar="S", help="active, proposed, disputed, superseded, expired, forgotten or all."
        ),
    ] = "active",
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="As they stood then.")] = None,
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """List what is known about this project."""

    def show(result: FactList) -> None:
        if not result["facts"]:
            kind = "" if status == "all" else f"{status} "
            say(f"No {kind}facts" + (" at that time." if as_of else "."))
            suggest_where_to_look(all_projects)
        by_project = sorted(result["facts"], key=lambda fact: fact["project"] or "~~")
        for root, group in groupby(by_project, lambda fact: fact["project"]):
            heading(tilde(root) if root else "In all projects")
            for fact in group:
                show_fact(fact, indent=2)

    emit(
        call(LIST_FACTS, caller_here(project, all_projects), status=status, as_of=as_of),
        as_json,
        show,
    )


@commands.command(epilog=examples("explain 3f9a"))
def explain(id: FactId, as_json: AsJson = False) -> None:
    """Show why a fact is believed, and its history."""

    def show(result: Explanation) -> None:
        fact = result["fact"]
        show_fact(fact)
        negation = "not " if fact["polarity"] == "negative" else ""
        slot = f"{fact['subject']} · {fact['predicate']} · {negation}{fact['object']}"
        say(dim(f"{slot} · in {tilde(fact['project'])}"), indent=BELOW_ID)
        heading("Receipts")
        for receipt in fact["receipts"]:
            show_receipt(receipt, indent=2)
        for title, others in (
            ("Replaced", result["replaced"]),
            ("Replaced by", result["replaced_by"]),
        ):
            if others:
                heading(title)
            for other in others:
                show_fact(other, receipts=1, indent=2)
        if result["corrections"]:
            heading("Corrections")
        for correction in result["corrections"]:
            by = "a model" if correction.get("by_model") else correction["by"]
            say(dim(minute(correction["at"])), correction["kind"], "by", by, indent=2)
            for detail in filter(None, (correction.get("text"), correction.get("reason"))):
                say(one_line(detail), indent=4)
            if quote := correction.get("quote"):
                say(dim(f"“{one_line(quote)}”"), indent=4)

    emit(call(EXPLAIN, id=id), as_json, show)


@commands.command(epilog=examples("conflicts", "conflicts --all-projects"))
def conflicts(
    project: ProjectFolder = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """List facts that contradict each other."""

    def show(result: ConflictList) -> None:
        for conflict in result["conflicts"]:
            show_conflict(conflict)
        hint = dim("`claude-memory resolve ID` keeps the fact that you name.")
        say(hint if result["conflicts"] else "No open conflicts.")

    emit(call(LIST_CONFLICTS, caller_here(project, all_projects)), as_json, show)


@commands.command(epilog=examples("changes", "changes --since yesterday"))
def changes(
    since: Annotated[str, typer.Option(metavar="TIME", help="A date, or an age like 3d.")] = "7d",
    project: ProjectFolder = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Show what began or ceased to hold."""

    def show(result: ChangeList) -> None:
        if not result["changes"]:
            say(f"Nothing has changed since {minute(result['since'])}.")
        for change in result["changes"]:
            kind = styled(f"{change['kind']:10}", _CHANGE_COLORS.get(change["kind"], "red"))
            fact = change["fact"]
            say(
                dim(minute(change["at"])),
                kind,
                short_id(fact["id"]),
                one_line(fact["text"]),
                hang=2,
            )

    emit(call(LIST_CHANGES, caller_here(project, all_projects), since=since), as_json, show)
