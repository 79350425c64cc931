"""Finds the project that a folder belongs to: its repository, or else a marked parent folder."""

import os
from pathlib import Path

from claude_memory.files.folder_access import in_folder_sync
from claude_memory.files.git import jujutsu_workspace_at, repository_at
from claude_memory.files.probe import is_file, is_folder
from claude_memory.records.projects import RepoLocation
from claude_memory.records.remotes import normalise_origin
from claude_memory.records.text import storable
from claude_memory.records.worktrees import enclosing_checkout, manager_folder

MARKERS = ("AGENTS.md", "CLAUDE.md", ".hermes-memory.md")
UNKNOWN = RepoLocation("(unknown)")


def locate(folder: str, origin_hint: str | None = None) -> RepoLocation:
    """`read_place` with a timeout. Raises FolderAccessError.

    It can wait for seconds, so tasks use a `Locator`.
    """
    return in_folder_sync(folder, read_place, folder, origin_hint)


def read_place(folder: str, origin_hint: str | None = None) -> RepoLocation:
    """The location of a folder's project, as the disk has it.

    It blocks for as long as the folder does. A denial is not absence, and raises PermissionError.
    """
    if not os.path.isabs(folder):
        return RepoLocation(storable(folder)) if folder else UNKNOWN
    start = Path(os.path.realpath(folder))
    gone = not is_folder(start)
    if gone and _may_be_checkout(outer := Path(enclosing_checkout(str(start)))):
        start = outer
    hint = normalise_origin(origin_hint) if gone and origin_hint else None
    candidates = _up_to_home(start)
    for candidate in candidates:
        if (place := _location_at(candidate)) and hint in (None, place.origin):
            return place
    marked = (c for c in candidates if any(is_file(c / name) for name in MARKERS))
    keeps_own = hint or (gone and manager_folder(str(start)))
    return RepoLocation(storable(str(start if keeps_own else next(marked, start))), origin=hint)


def is_gone(folder: str) -> bool:
    """Whether a folder no longer exists. One that is denied counts as still there."""
    try:
        return not is_folder(Path(folder))
    except PermissionError:
        return False


def _may_be_checkout(folder: Path) -> bool:
    """`~/code/.worktrees` can have worktrees of many repositories, and so can one in HOME."""
    is_home = folder == Path(os.path.realpath(Path.home()))
    return not is_home and (not is_folder(folder) or _location_at(folder) is not None)


def _up_to_home(start: Path) -> list[Path]:
    """HOME is nobody's parent project, even when it is a repository of dotfiles."""
    home = Path(os.path.realpath(Path.home()))
    return [start, *(p for p in start.parents if p != home and p not in home.parents)]


def _location_at(folder: Path) -> RepoLocation | None:
    if repository := repository_at(folder):
        common = repository.common_dir
        main = common.parent if common.name in (".git", ".bare") else common
        root = main if repository.is_worktree else folder
    elif workspace := jujutsu_workspace_at(folder):
        root, repository = workspace
    else:
        return None
    origin, first_commit = repository.origin_url(), repository.first_commit()
    return RepoLocation(
        root=storable(str(root)),
        git_dir=storable(str(repository.common_dir)),
        origin=origin and normalise_origin(storable(origin)),
        first_commit=first_commit and storable(first_commit),
    )
