"""The check of a team: each of its projects. Its problems come with those of `status`."""

from collections.abc import Iterator

from claude_memory.contracts.team import TEAM_STATUS
from claude_memory.install.doctor.check import Check
from claude_memory.install.doctor.health import Call
from claude_memory.settings import Settings


def projects(call: Call, settings: Settings) -> Iterator[Check]:
    if not settings.team_file.exists():
        return
    status = call(TEAM_STATUS)
    if status["problems"]:
        fix = "`claude-memory team` tries again now"
        yield Check("team", "warn", f"{status['server']}: not everything is exchanged", fix)
        return
    for project in status["projects"]:
        counts = f"{project['shared']:,} shared by you, {project['received']:,} by others"
        yield Check("team", "ok", f"{project['origin']}: {counts}")
