"""The one reader of git repositories: their layout, branch, origin and ignored files.

Git's own files are read directly, since a child process for each folder would be too slow. Only
`run_git`, and the functions that list files, start one.
"""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from claude_memory.errors import UserError
from claude_memory.files.disk import checkout_of
from claude_memory.files.probe import is_file, is_folder, raise_if_denied
from claude_memory.records.text import storable

GIT_SECONDS = 5

_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_URL_SECTION = re.compile(r'^[ \t]*\[url "([^"\n]+)"\]([^\[]*)', re.MULTILINE)
_INSTEAD_OF = re.compile(r'\binsteadof[ \t]*=[ \t]*"?([^"\s]+)', re.IGNORECASE)
_SSH_HOST = re.compile(r"(?:ssh://)?(?:[^@/:]+@)?([^@/:]+)[:/](?!/)")


class GitError(UserError):
    """git could not be run, took too long, or refused, as it does in another user's repository."""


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
        """None on a detached HEAD, and with reftable, whose HEAD file names only a placeholder."""
        name = _first_line(self.git_dir / "HEAD").partition("refs/heads/")[2]
        return None if name in ("", ".invalid") else name

    def origin_url(self) -> str | None:
        """With git's `insteadOf` short names and SSH's host aliases written out."""
        config = _read(self.common_dir / "config")
        found = _ORIGIN.search(config)
        return _with_real_host(_without_short_name(found[1].strip(), config)) if found else None

    def first_commit(self) -> str | None:
        """The start of the reflog: the root commit, or the one that was cloned.

        It is empty if there has been no commit. It is None if the start has expired or is in a
        reftable.
        """
        log = self.common_dir / "logs" / "HEAD"
        if not is_file(log):
            return None if is_folder(self.common_dir / "reftable") else ""
        entry = _first_line(log).split()
        return entry[1] if len(entry) > 1 and not entry[0].strip("0") else None


def jujutsu_workspace_at(folder: Path) -> tuple[Path, Repository] | None:
    """The main workspace and the git store, if a Jujutsu workspace starts at this very folder."""
    repo = folder / ".jj" / "repo"
    # In any workspace but the main one, `repo` is a file that points there.
    repo = Path(os.path.realpath(repo.parent / (_first_line(repo) or repo.name)))
    if not (target := _first_line(repo / "store" / "git_target")):
        return None
    git_dir = Path(os.path.realpath(repo / "store" / target))
    return repo.parent.parent, Repository(git_dir, git_dir)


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
    """Those that the folder's repository ignores. Like the next two, it raises GitError."""
    return _listed_by_git(folder, paths, "check-ignore", "-z", "--stdin")


def tracked_among(folder: str, paths: Iterable[str]) -> set[str]:
    return _listed_by_git(folder, (), "ls-files", "-z", "*.md").intersection(paths)


def unignored_files(folder: str) -> set[str]:
    """The tracked files of the folder's repository, and the new ones that it does not ignore."""
    return _listed_by_git(
        folder, (), "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )


def run_git(
    folder: str,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = GIT_SECONDS,
    statuses: Container[int] = (0,),
) -> bytes:
    """The output of a git command. Raises GitError unless it exits with one of `statuses`."""
    # Or git would run a monitor that the repository names, and a partial clone would fetch.
    command = ["git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", *arguments]
    failure = f"git {arguments[0]} failed in {storable(folder)}"
    try:
        done = subprocess.run(
            command, cwd=folder, input=stdin, capture_output=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"{failure}: {getattr(error, 'strerror', 'it took too long')}") from error
    if done.returncode not in statuses:
        cause = done.stderr.decode(errors="replace").partition("\n")[0]
        raise GitError(f"{failure}: {cause}")
    return done.stdout


def _listed_by_git(folder: str, paths: Iterable[str], *arguments: str) -> set[str]:
    if (top := checkout_of(folder)) is None:
        return set()
    # git refuses a path in a submodule, and check-ignore exits with 1 if it lists nothing.
    asked = b"\0".join(os.fsencode(path) for path in paths if checkout_of(path) == top)
    names = run_git(top, *arguments, stdin=asked, statuses=(0, 1)).split(b"\0")
    return {os.path.join(top, os.fsdecode(name)) for name in names if name}


def _without_short_name(url: str, config: str) -> str:
    """Only a short name such as `gh:` is rewritten. A whole URL's mirror differs by machine."""
    config += _read(Path.home() / ".gitconfig") + _read(Path.home() / ".config/git/config")
    rewrites = [
        (short, base)
        for base, section in _URL_SECTION.findall(config)
        for short in _INSTEAD_OF.findall(section)
        if url.startswith(short) and "." not in short
    ]
    short, base = max(rewrites, key=lambda rewrite: len(rewrite[0]), default=("", ""))
    return base + url.removeprefix(short)


def _with_real_host(url: str) -> str:
    found = _SSH_HOST.match(url)
    if not found or found[1].rpartition(".")[2] in ("com", "org", "net", "io"):
        return url
    applies = False
    with suppress(PermissionError):
        for line in _read(Path.home() / ".ssh" / "config").splitlines():
            keyword, *values = line.replace("=", " ").split() or [""]
            if keyword.lower() in ("host", "match"):
                applies = found[1] in values
            elif applies and keyword.lower() == "hostname" and values:
                return url[: found.start(1)] + values[0] + url[found.end(1) :]
    return url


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
