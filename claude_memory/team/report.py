"""What the last exchange found. It is stored, so that `status` never waits for the server."""

import msgspec

from claude_memory.contracts.team import TeamProject
from claude_memory.store import state
from claude_memory.store.connection import Db

_NAME = "team"


class Report(msgspec.Struct, frozen=True):
    """The member's projects, and what is wrong."""

    projects: list[TeamProject] = []
    problems: list[str] = []
    failure: str | None = None
    """Why the server cannot be used. The rest is from before that."""

    @property
    def origins(self) -> list[str]:
        return [project["origin"] for project in self.projects]


def load_report(db: Db) -> Report:
    return msgspec.convert(state.get(db, _NAME, {}), Report)


def save_report(db: Db, report: Report) -> None:
    state.put(db, _NAME, msgspec.to_builtins(report))
