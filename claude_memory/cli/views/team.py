"""Describes a team to a person."""

from claude_memory.cli.output import dim, say, table
from claude_memory.contracts.team import Roster, TeamStatus


def show_team(status: TeamStatus) -> None:
    say(dim(f"{'Team':9}"), status["server"] or "none", hang=10)
    for project in status["projects"]:
        counts = f"{project['shared']:,} shared by you, {project['received']:,} by others"
        absent = "" if project["here"] else dim("(not in use on this machine)")
        say(f"{project['origin']}:", counts, absent, indent=10)


def show_roster(roster: Roster) -> None:
    if members := roster["members"]:
        table(("Member", "Repository"), ((name, one) for name in members for one in members[name]))
    else:
        say("The team has no members: `claude-memory team add` adds one.")
