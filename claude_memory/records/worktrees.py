"""What the path of a worktree says about its repository, for when the worktree is gone."""

import re

_INNER = re.compile(r"/\.(?:claude/|gemini/)?worktrees/")
_HOME = re.compile(r"(?:/(?:home|Users)/[^/]+|/root)?/?")
_MANAGED = re.compile(
    r"/(?:conductor/workspaces|\.(?!codex/)[\w-]+/worktrees|\.worktrees)/(?P<name>[^/]+)(?=/.)"
    r"|/(?P<beside>[^/]+)(?:\.|__)worktrees(?=/.)"
)


def is_home(path: str) -> bool:
    """Whether it has the shape of a home folder, on any machine."""
    return _HOME.fullmatch(path) is not None


def enclosing_checkout(path: str) -> str:
    """The checkout that keeps this worktree inside itself. Any other path is returned as it is."""
    outer = _INNER.split(path, maxsplit=1)[0]
    return path if is_home(outer) else outer


def manager_folder(path: str) -> tuple[str, str] | None:
    """The folder in which a manager keeps one repository's worktrees, and the repository's name."""
    found = _MANAGED.search(path) if enclosing_checkout(path) == path else None
    return found and (path[: found.end()], found["name"] or found["beside"])
