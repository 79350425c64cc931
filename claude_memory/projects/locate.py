"""What the disk says about a folder's project. Git's files are read directly: no child is run."""

import errno
import os
import re
import stat
from pathlib import Path

from claude_memory.files.folder_access import in_folder_sync
from claude_memory.records.projects import RepoLocation
from claude_memory.records.text import storable

MARKERS = ("AGENTS.md", "CLAUDE.md", ".hermes-memory.md")
UNKNOWN = RepoLocation("(unknown)")

_WORKTREE = re.compile(r"/\.(?:claude/|gemini/)?worktrees/.*")
_ORIGIN = re.compile(r'^\s*\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_REMOTE = re.compile(
    r"(?:[\w+]+://)?(?:[^/]*@|[^/:]*:[^/].*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)"
)


def locate(folder: str, origin_hint: str | None = None) -> RepoLocation:
    """Raises FolderAccessError. It can wait for seconds, so tasks use a `Locator`."""
    return in_folder_sync(folder, read_place, folder, origin_hint)


def read_place(folder: str, origin_hint: str | None = None) -> RepoLocation:
    """Blocks for as long as the folder does. Raises PermissionError, as a denial is no absence."""
    if not os.path.isabs(folder):
        return RepoLocation(storable(folder)) if folder else UNKNOWN
    start = Path(os.path.realpath(folder))
    gone = not stat.S_ISDIR(_mode(start))
    if gone:
        start = Path(_WORKTREE.sub("", str(start)) or "/")
    hint = normalise_origin(origin_hint) if gone and origin_hint else None
    candidates = _up_to_home(start)
    for candidate in candidates:
        if (place := _repository_at(candidate)) and hint in (None, place.origin):
            return place
    marked = (c for c in candidates if any(_is_file(c / name) for name in MARKERS))
    return RepoLocation(storable(str(start if hint else next(marked, start))), origin=hint)


def is_gone(folder: str) -> bool:
    """A folder that is denied may well be there."""
    try:
        return not stat.S_ISDIR(_mode(Path(folder)))
    except PermissionError:
        return False


def normalise_origin(url: str) -> str | None:
    """Every way to write one remote gives the same text, with no credentials in it."""
    address = url.partition("?")[0].strip().rstrip("/").removesuffix(".git")
    if address.startswith(("/", "file://")):
        return address.removeprefix("file://")
    match = None if address.startswith(".") else _REMOTE.fullmatch(address)
    return f"{match['host']}/{match['path']}".lower() if match else None


def _up_to_home(start: Path) -> list[Path]:
    """HOME is nobody's parent project, even when it is a repository of dotfiles."""
    home = Path(os.path.realpath(Path.home()))
    return [start, *(p for p in start.parents if p != home and p not in home.parents)]


def _repository_at(folder: Path) -> RepoLocation | None:
    git_dir = folder / ".git"
    if pointer := _first_line(git_dir).removeprefix("gitdir:").strip():
        git_dir = folder / pointer
    if not _is_file(git_dir / "HEAD"):
        return None
    common = Path(os.path.realpath(git_dir / _first_line(git_dir / "commondir")))
    is_worktree = common != Path(os.path.realpath(git_dir))
    main = common.parent if common.name in (".git", ".bare") else common
    origin = _ORIGIN.search(_read(common / "config"))
    # The reflog starts with the root commit, or with the one that was cloned.
    first_entry = _first_line(common / "logs" / "HEAD").split()
    return RepoLocation(
        root=storable(str(main if is_worktree else folder)),
        git_dir=storable(str(common)),
        origin=normalise_origin(storable(origin[1])) if origin else None,
        first_commit=storable(first_entry[1]) if len(first_entry) > 1 else None,
    )


def _first_line(path: Path) -> str:
    return _read(path, 4096).partition("\n")[0].strip()


def _read(path: Path, limit: int = 1_000_000) -> str:
    """Any of git's files may be absent, which only means that it says nothing."""
    if not _is_file(path):
        return ""
    try:
        with path.open(encoding="utf-8", errors="surrogateescape") as file:
            return file.read(limit).replace("\0", "")
    except OSError as error:
        _raise_if_denied(error, path)
        return ""


def _is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def _mode(path: Path) -> int:
    """0 for what is absent."""
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError) as error:
        _raise_if_denied(error, path)
        return 0


def _raise_if_denied(error: Exception, path: Path) -> None:
    """Another user's folder, which a copied transcript can name, will never open: it is absent."""
    if not isinstance(error, PermissionError):
        return
    nearest = next(p for p in (path, *path.parents) if os.path.exists(p))
    is_own = path.is_relative_to(os.path.realpath(Path.home()))
    if is_own or error.errno == errno.EPERM or nearest.stat().st_uid == os.getuid():
        raise error
