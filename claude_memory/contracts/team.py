"""Results and handles for sharing facts with a team."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation
from claude_memory.contracts.shapes import FactJson


class TeamProject(TypedDict):
    """A repository of the team's, with how many facts the member and the others share in it."""

    origin: str
    here: bool
    """Whether this machine has a project with that origin, which is not excluded."""
    shared: int
    received: int


class TeamStatus(TypedDict):
    """The server, which is None outside a team, and the projects as of the last exchange."""

    server: str | None
    member: str | None
    projects: list[TeamProject]
    problems: list[str]


class SharedFacts(TypedDict):
    """Facts, and why the team may not have the change yet."""

    facts: list[FactJson]
    problems: list[str]


class Sharing(TypedDict):
    """Whether a fact is shared, and whether it can be."""

    shared: bool
    possible: bool


class Roster(TypedDict):
    """The origins of each member's projects."""

    members: dict[str, list[str]]


JOIN_TEAM = Operation[TeamStatus]("team.join")
LEAVE_TEAM = Operation[TeamStatus]("team.leave")
TEAM_EXCHANGE = Operation[TeamStatus]("team.exchange")
TEAM_STATUS = Operation[TeamStatus]("team.status")
SHARE = Operation[SharedFacts]("team.share")
UNSHARE = Operation[SharedFacts]("team.unshare")
LIST_SHARED = Operation[SharedFacts]("team.shared")
SHARING = Operation[Sharing]("team.sharing")
