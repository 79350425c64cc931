"""The audience of each instruction file, which decides which copy of a repeat may be removed."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from claude_memory.audit.passages import Passage, passages_of
from claude_memory.files.disk import checkout_of, is_within, up_from
from claude_memory.files.git import GitError, ignored_among, project_root, tracked_among
from claude_memory.instructions.blocks import BlockError, block_lines
from claude_memory.instructions.claude_code import (
    AGENTS_FILES,
    SHADOWING_NAMES,
    FileScope,
    LoadedFile,
    LoadResult,
)
from claude_memory.instructions.claude_settings import InstructionFiles

_OTHER_AGENTS_FILES = ("AGENTS.md", "GEMINI.md")


class Audience(IntEnum):
    """Who is given a file, widest first. Of two copies of a passage, the wider one is kept."""

    ORGANISATION = auto()
    TEAM = auto()
    ALL_MY_PROJECTS = auto()
    ME_HERE = auto()
    AUTO_MEMORY = auto()


_AUDIENCES = {
    FileScope.MANAGED: Audience.ORGANISATION,
    FileScope.PROJECT: Audience.TEAM,
    FileScope.USER: Audience.ALL_MY_PROJECTS,
    FileScope.LOCAL: Audience.ME_HERE,
    FileScope.AUTO_MEMORY: Audience.AUTO_MEMORY,
}


class GitStatus(NamedTuple):
    """The real paths of the loaded files that git ignores and tracks, or why it could not say."""

    ignored: set[str]
    tracked: set[str]
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Audited:
    """A loaded instruction file, with its audience, its passages and whether it may be edited."""

    file: LoadedFile
    audience: Audience
    base: str
    """The folder in and below which the file is loaded."""
    is_tracked: bool | None
    """None if git could not say, so that a team's file cannot be told from a personal one."""
    shadows_agents_file: bool
    """Whether deleting this file would make Claude Code load an AGENTS.md instead."""

    @property
    def path(self) -> str:
        return self.file.path

    @cached_property
    def passages(self) -> list[Passage]:
        return passages_of(self.file.document)

    @cached_property
    def generated(self) -> range:
        """The line numbers of the block that `publish` wrote; all, if its markers are broken."""
        try:
            return block_lines(self.file.document)
        except BlockError:
            return range(len(self.file.document.lines) + 1)

    @cached_property
    def is_editable(self) -> bool:
        """Whether `audit --fix` may change the file.

        Not if it is managed, imported, linked or another agent's file: those have readers that the
        audit cannot see.
        """
        others = (os.path.realpath(f"{self.base}/{name}") for name in _OTHER_AGENTS_FILES)
        is_linked = os.path.islink(self.path) or self.file.real_path in others
        if self.audience is Audience.TEAM:
            if self.is_tracked is None:
                return False
            is_linked |= self.file.real_path != self.path
        is_managed = self.audience is Audience.ORGANISATION
        return not (self.file.route.importers or is_linked or is_managed)

    def reaches_all_of(self, other: "Audited") -> bool:
        """Whether everyone who is given the other file, wherever they work, is given this one."""
        if other.audience is Audience.TEAM:
            top = checkout_of(other.base) or other.base
            is_teams = self.audience is Audience.TEAM and is_within(self.file.real_path, top)
            is_teams &= bool(self.is_tracked) or not other.is_tracked
            return is_teams and is_within(self.base, top) and is_within(other.base, self.base)
        return self.audience is not Audience.AUTO_MEMORY and is_within(other.base, self.base)


def git_status(loading: LoadResult) -> GitStatus:
    paths = [file.real_path for file in (*loading.files, *loading.on_demand)]
    try:
        return GitStatus(ignored_among(loading.folder, paths), tracked_among(loading.folder, paths))
    except GitError as error:
        return GitStatus(set(), set(), str(error))


def audited_files(
    loading: LoadResult, git: GitStatus, *groups: Sequence[LoadedFile]
) -> list[list[Audited]]:
    """Classify each group of loaded files, and sort it so that the copies to keep come first."""
    by_real_path = {file.real_path: file for file in (*loading.files, *loading.on_demand)}
    shadowing = _shadowing_file(loading)

    def audited(file: LoadedFile) -> Audited:
        chain = [*file.route.importers, file.real_path]
        audience = _AUDIENCES[file.route.scope]
        if audience is Audience.TEAM and not git.ignored.isdisjoint(chain):
            audience = Audience.ME_HERE  # What git ignores is one person's, wherever it lies.
        base = _base(by_real_path.get(chain[0], file), loading.folder)
        is_tracked = None if git.problem else git.tracked.issuperset(chain)
        return Audited(file, audience, base, is_tracked, file is shadowing)

    def precedence(one: Audited) -> tuple[int, ...]:
        return one.audience, len(one.base), not one.is_tracked, one.is_editable

    return [sorted(map(audited, files), key=precedence) for files in groups]


def _shadowing_file(loading: LoadResult) -> LoadedFile | None:
    """The loaded CLAUDE.md that keeps an existing AGENTS.md from loading, if there is one."""
    if loading.settings.instruction_files is not InstructionFiles.EITHER:
        return None
    paths = (f"{top}/{name}" for top in up_from(loading.folder) for name in AGENTS_FILES)
    if not any(map(os.path.isfile, paths)):
        return None
    own = (
        file for file in loading.files if file.route.scope in (FileScope.PROJECT, FileScope.LOCAL)
    )
    return next((f for f in own if os.path.basename(f.path) in SHADOWING_NAMES), None)


def _base(file: LoadedFile, folder: str) -> str:
    if file.route.scope in (FileScope.MANAGED, FileScope.USER):
        return "/"
    if file.route.scope is FileScope.AUTO_MEMORY:
        return project_root(folder)
    return re.sub(r"/\.claude(?:/rules(?:/.*)?)?$", "", os.path.dirname(file.path))
