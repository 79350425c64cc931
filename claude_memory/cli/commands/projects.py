"""The `projects` commands: list projects, and suggest, make and undo joins."""

import os
from fnmatch import fnmatchcase
from itertools import groupby
from operator import itemgetter
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, project_folder
from claude_memory.cli.options import AsJson, Yes, examples
from claude_memory.cli.output import confirm, day, emit, plural, say, table, tilde
from claude_memory.cli.views.projects import show_suggestions
from claude_memory.contracts.projects import (
    LIST_PROJECTS,
    MERGE_PROJECTS,
    SPLIT_PROJECT,
    SUGGEST_JOINS,
    MergeResult,
    ProjectList,
    SplitResult,
    SuggestionList,
)
from claude_memory.errors import UsageError, UserError

MAX_SUGGESTIONS_LISTED = 5

commands = typer.Typer()
projects = typer.Typer(
    epilog=examples("projects", "projects suggest", "projects merge ~/old/api ~/code/api")
)
commands.add_typer(projects, name="projects")


class _Overview(ProjectList, SuggestionList):
    """What `projects` prints."""


@projects.callback(invoke_without_command=True)
def list_projects(context: typer.Context, as_json: AsJson = False) -> None:
    """List the known projects, and join or split them."""

    def show(result: _Overview) -> None:
        if not result["projects"]:
            say("No projects yet. `claude-memory ingest` reads your transcripts.")
            return
        table(
            ("Project", "Sessions", "Messages", "Facts", "Last active"),
            (
                (
                    tilde(p["root"])
                    + (f" (+{len(p['joined'])})" if p["joined"] else "")
                    + (" (excluded)" if p["excluded"] else ""),
                    *(f"{count:,}" for count in (p["sessions"], p["messages"], p["facts"])),
                    day(p["last_active"]),
                )
                for p in result["projects"]
            ),
        )
        if any(p["joined"] for p in result["projects"]):
            say("(+N) counts the folders that have joined it. `projects --json` lists them.")
        if result["suggestions"]:
            say()
            show_suggestions(result["suggestions"], MAX_SUGGESTIONS_LISTED)

    if context.invoked_subcommand is None:
        overview: _Overview = {**call(LIST_PROJECTS), **call(SUGGEST_JOINS)}
        emit(overview, as_json, show)


@projects.command(epilog=examples("projects suggest"))
def suggest(as_json: AsJson = False) -> None:
    """List the projects that are probably one, with the evidence."""

    def show(result: SuggestionList) -> None:
        if result["suggestions"]:
            show_suggestions(result["suggestions"])
        else:
            say("No projects look like one.")

    emit(call(SUGGEST_JOINS), as_json, show)


@projects.command(
    epilog=examples(
        "projects merge ~/old/api ~/code/api",
        "projects merge '~/worktrees/api-*' api --dry-run",
        "projects merge --suggested",
    )
)
def merge(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="FROM... INTO", help="Folders or names. FROM may be a glob."),
    ] = None,
    suggested: Annotated[
        bool, typer.Option("--suggested", help="Make the joins that `projects suggest` lists.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would join.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Join projects that are one. `projects split` undoes it."""
    if bool(names) == suggested or (names and len(names) < 2):
        raise UsageError("give the projects to merge and then their target, or else --suggested")
    if names:
        emit(_merge_named(names[:-1], names[-1], dry_run), as_json, _show_merge)
        return
    found = call(SUGGEST_JOINS)["suggestions"]
    if found and not (yes or dry_run):
        if not as_json:
            show_suggestions(found, hint=False)
        confirm(f"Make {plural(len(found), 'join')}?", yes)
    merges = [
        call(MERGE_PROJECTS, sources=[s["source"] for s in some], target=target, dry_run=dry_run)
        for target, some in groupby(found, itemgetter("target"))
    ]

    def show(result: dict[str, list[MergeResult]]) -> None:
        for one in result["merges"]:
            _show_merge(one)
        if not result["merges"]:
            say("No projects look like one.")

    emit({"merges": merges}, as_json, show)


@projects.command(epilog=examples("projects split ~/old/api"))
def split(
    root: Annotated[str, typer.Argument(metavar="ROOT", help="Its folder or name.")],
    as_json: AsJson = False,
) -> None:
    """Undo a join, asked for or not. The project stays apart until you merge it."""

    def show(result: SplitResult) -> None:
        say(f"Split {tilde(result['project'])} from {', '.join(map(tilde, result['split_from']))}.")

    listed = call(LIST_PROJECTS)["projects"]
    roots = [each for p in listed for each in (p["root"], *p["joined"])]
    emit(call(SPLIT_PROJECT, root=_one_root(root, roots)), as_json, show)


def _merge_named(sources: list[str], target: str, dry_run: bool) -> MergeResult:
    roots = [project["root"] for project in call(LIST_PROJECTS)["projects"]]
    target = _one_root(target, roots)
    others = [root for root in roots if root != target] or roots
    found = [root for name in sources for root in _matching_roots(name, others)]
    return call(MERGE_PROJECTS, sources=found, target=target, dry_run=dry_run)


def _show_merge(result: MergeResult) -> None:
    kept = tilde(result["project"])
    if not result["sources"]:
        say(f"They are already one: {kept}.")
        return
    say(f"{'Would merge' if result['dry_run'] else 'Merged'} into {kept}:")
    for root in result["sources"]:
        say(tilde(root), indent=2)


def _matching_roots(name: str, roots: list[str]) -> list[str]:
    """A glob with a slash is matched with whole roots, and one without with their last parts."""
    if set("*?[").isdisjoint(name) or {name, absolute(name)} & {*roots} or os.path.isdir(name):
        return [_one_root(name, roots)]
    if "/" in name:
        pattern = name if name.startswith("*") else absolute(name)
        found = [root for root in roots if fnmatchcase(root, pattern)]
    else:
        found = [root for root in roots if fnmatchcase(os.path.basename(root), name)]
    if not found:
        raise UserError(f"{name} matches no project: see `claude-memory projects`")
    return found


def _one_root(name: str, roots: list[str]) -> str:
    """The root that a path or a name stands for."""
    if exact := [root for root in (name, absolute(name)) if name and root in roots]:
        return exact[0]
    named = sorted({root for root in roots if os.path.basename(root) == name})
    if len(named) > 1:
        raise UserError(f"{name} is ambiguous, so give its folder: {', '.join(map(tilde, named))}")
    return named[0] if named else project_folder(name)
