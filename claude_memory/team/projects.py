"""Matches a team's repositories to the projects on this machine, by their origins."""

from collections.abc import Iterable

from claude_memory.projects.exclusion import exclusion
from claude_memory.records.remotes import normalise_origin
from claude_memory.settings import Settings
from claude_memory.store import projects
from claude_memory.store.connection import Db


def holders_of(db: Db, settings: Settings, origins: Iterable[str]) -> dict[str, list[int]]:
    """The projects with each origin: several only after a split, and none that is excluded."""
    known, is_excluded = projects.load(db).values(), exclusion(settings.capture.exclude)
    excluded = {project.holder for project in known if is_excluded(project.root)}
    return {
        origin: sorted({p.holder for p in known if p.place.origin == origin} - excluded)
        for origin in origins
    }


def ruled_origins(settings: Settings) -> set[str]:
    """The repositories whose facts are shared without being asked for one by one."""
    return {normalise_origin(written) or written for written in settings.team.share}
