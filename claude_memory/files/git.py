"""The one reader of git repositories: their layout, branch, origin and ignored files.

Git's own files are read directly, since a child process for each folder would be too slow. Only
`ignored_among` and `tracked_among` run git.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from claude_memory.files.disk import checkout_of, is_within
from claude_memory.files.probe import is_file, raise_if_denied
from claude_memory.records.text import storable

GIT_SECONDS = 5

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)


class Repository(NamedTuple):
    """The git folders of one checkout. Its methods raise PermissionError."""

    git_dir: Path
    common_dir: Path
    """Shared by all the worktrees."""

    @property
    def is_worktree(self) -> bool:
        """Whether the checkout is a linked worktree, and not the main one."""
        return self.common_dir != self.git_dir

    def branch(self) -> str | None:
        return _first_line(self.git_dir / "HEAD").partition("refs/heads/")[2] or None

    def origin_url(self) -> str | None:
        found = _ORIGIN.search(_read(self.common_dir / "config"))
        return found[1] if found else None

    def first_commit(self) -> str | None:
        """The start of the reflog: the root commit, or the one that was cloned."""
        entry = _first_line(self.common_dir / "logs" / "HEAD").split()
        return entry[1] if len(entry) > 1 else None


def repository_at(checkout: Path) -> Repository | None:
    """The repository whose working tree starts at this very folder. Raises PermissionError."""
    git_dir = checkout / ".git"
    # In a worktree or a submodule, `.git` is a file that points elsewhere.
    if pointer := _first_line(git_dir).removeprefix("gitdir:").strip():
        git_dir = checkout / pointer
    if not is_file(git_dir / "HEAD"):
        return None
    common_dir = git_dir / _first_line(git_dir / "commondir")
    return Repository(Path(os.path.realpath(git_dir)), Path(os.path.realpath(common_dir)))


def project_root(folder: str) -> str:
    """The main checkout of the folder's repository, or else the folder."""
    checkout = checkout_of(folder)
    return main_checkout(checkout) if checkout else folder


def main_checkout(checkout: str) -> str:
    """The repository that a linked worktree belongs to. Any other checkout is its own."""
    with suppress(PermissionError):
        if (repository := repository_at(Path(checkout))) and repository.is_worktree:
            return str(repository.common_dir).removesuffix("/.git")
    return checkout


def worktrees_of(root: str) -> Iterator[str]:
    """The linked worktrees of a main checkout."""
    with suppress(OSError):
        for entry in Path(root, ".git", "worktrees").iterdir():
            if pointer := _first_line(entry / "gitdir"):
                yield os.path.dirname(os.path.normpath(entry / pointer))


def branch_at(folder: str) -> str | None:
    """The branch that is checked out around the folder, if that can be read."""
    with suppress(PermissionError):
        if (checkout := checkout_of(folder)) and (repository := repository_at(Path(checkout))):
            return (branch := repository.branch()) and storable(branch)
    return None


def ignored_among(folder: str, paths: Iterable[str]) -> set[str]:
    """Those that the folder's repository ignores."""
    return _listed_by_git(folder, paths, "check-ignore", "-z", "--stdin")


def tracked_among(folder: str, paths: Iterable[str]) -> set[str]:
    return _listed_by_git(folder, (), "ls-files", "-z", "*.md").intersection(paths)


def _listed_by_git(folder: str, paths: Iterable[str], *arguments: str) -> set[str]:
    if (top := checkout_of(folder)) is None:
        return set()
    asked = b"\0".join(os.fsencode(path) for path in paths if is_within(path, top))
    # A repository's own settings may name a monitor, which git would run.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command, cwd=top, input=asked, capture_output=True, timeout=GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return set()
    return {os.path.join(top, os.fsdecode(name)) for name in done.stdout.split(b"\0") if name}


def _first_line(path: Path) -> str:
    return _read(path, 4096).partition("\n")[0].strip()


def _read(path: Path, limit: int = 1_000_000) -> str:
    """Any of git's files may be absent, which only means that it says nothing."""
    if not is_file(path):
        return ""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(limit).replace("\0", "")
    except OSError as error:
        raise_if_denied(error, path)
        return ""
