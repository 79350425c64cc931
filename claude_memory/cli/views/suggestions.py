"""Hints for a command that found nothing."""

from claude_memory.cli.invoke import call
from claude_memory.cli.output import dim, say
from claude_memory.contracts.projects import LIST_PROJECTS
from claude_memory.contracts.status import LIST_SOURCES


def suggest_where_to_look(all_projects: bool) -> None:
    if not call(LIST_PROJECTS)["projects"]:
        say(dim("No history has been read yet. `claude-memory init` sets that up."))
    elif not all_projects:
        say(dim("Only this project was looked at. --all-projects takes in the others."))


def suggest_agents(asked: str) -> None:
    names = [source["name"] for source in call(LIST_SOURCES)["sources"]]
    if asked not in names:
        say(dim(f"No source is called {asked}. There are {', '.join(names)}."))
