"""Finds the project that a folder belongs to: its repository, or else a marked parent folder."""

import os
import re
from pathlib import Path

from claude_memory.files.folder_access import in_folder_sync
from claude_memory.files.git import repository_at
from claude_memory.files.probe import is_file, is_folder
from claude_memory.records.projects import RepoLocation
from claude_memory.records.text import storable

MARKERS = ("AGENTS.md", "CLAUDE.md", ".hermes-memory.md")
UNKNOWN = RepoLocation("(unknown)")

_WORKTREE = re.compile(r"/\.(?:claude/|gemini/)?worktrees/.*")
_REMOTE = re.compile(
    r"(?:[\w+]+://)?(?:[^/]*@|[^/:]*:[^/].*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)"
)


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
    if gone:
        start = Path(_WORKTREE.sub("", str(start)) or "/")
    hint = normalise_origin(origin_hint) if gone and origin_hint else None
    candidates = _up_to_home(start)
    for candidate in candidates:
        if (place := _location_at(candidate)) and hint in (None, place.origin):
            return place
    marked = (c for c in candidates if any(is_file(c / name) for name in MARKERS))
    return RepoLocation(storable(str(start if hint else next(marked, start))), origin=hint)


def is_gone(folder: str) -> bool:
    """Whether a folder no longer exists. One that is denied counts as still there."""
    try:
        return not is_folder(Path(folder))
    except PermissionError:
        return False


def normalise_origin(url: str) -> str | None:
    """A remote's URL in one form, however it was written, with no credentials in it."""
    address = url.partition("?")[0].strip().rstrip("/").removesuffix(".git")
    if address.startswith(("/", "file://")):
        return address.removeprefix("file://")
    match = None if address.startswith(".") else _REMOTE.fullmatch(address)
    return f"{match['host']}/{match['path']}".lower() if match else None


def _up_to_home(start: Path) -> list[Path]:
    """HOME is nobody's parent project, even when it is a repository of dotfiles."""
    home = Path(os.path.realpath(Path.home()))
    return [start, *(p for p in start.parents if p != home and p not in home.parents)]


def _location_at(folder: Path) -> RepoLocation | None:
    if (repository := repository_at(folder)) is None:
        return None
    common = repository.common_dir
    main = common.parent if common.name in (".git", ".bare") else common
    origin, first_commit = repository.origin_url(), repository.first_commit()
    return RepoLocation(
        root=storable(str(main if repository.is_worktree else folder)),
        git_dir=storable(str(common)),
        origin=origin and normalise_origin(storable(origin)),
        first_commit=first_commit and storable(first_commit),
    )
