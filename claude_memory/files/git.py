"""What git's files say about a checkout. What cannot be read says nothing."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress

from claude_memory.files.disk import checkout_of, is_within, read_text

GIT_SECONDS = 5


def project_root(folder: str) -> str:
    """The main checkout of the folder's repository, or else the folder."""
    checkout = checkout_of(folder)
    return main_checkout(checkout) if checkout else folder


def main_checkout(checkout: str) -> str:
    """The repository that a linked worktree belongs to. Any other checkout is its own."""
    main, found, _ = (_linked_git_folder(checkout) or "").rpartition("/worktrees/")
    return main.removesuffix("/.git") if found else checkout


def worktrees_of(root: str) -> Iterator[str]:
    listing = f"{root}/.git/worktrees"
    with suppress(OSError):
        for name in os.listdir(listing):
            yield os.path.dirname(read_text(f"{listing}/{name}/gitdir").strip())


def branch_at(folder: str) -> str | None:
    if checkout := checkout_of(folder):
        git_folder = _linked_git_folder(checkout) or f"{checkout}/.git"
        with suppress(OSError):
            return read_text(f"{git_folder}/HEAD").partition("refs/heads/")[2].strip() or None
    return None


def ignored_among(folder: str, paths: Iterable[str]) -> set[str]:
    """Those that the folder's repository ignores."""
    return _listed_by_git(folder, paths, "check-ignore", "-z", "--stdin")


def tracked_among(folder: str, paths: Iterable[str]) -> set[str]:
    return _listed_by_git(folder, (), "ls-files", "-z", "*.md").intersection(paths)


def _listed_by_git(folder: str, paths: Iterable[str], *arguments: str) -> set[str]:
    """This alone runs git."""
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


def _linked_git_folder(checkout: str) -> str | None:
    """In a worktree or a submodule, `.git` is a file that points elsewhere."""
    try:
        pointer = read_text(f"{checkout}/.git").removeprefix("gitdir:").strip()
    except OSError:
        return None
    return os.path.realpath(os.path.join(checkout, pointer))
