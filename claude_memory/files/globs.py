"""Match and find files by glob, entering only the folders that can hold a match."""

import os
import re
import stat
from collections.abc import Iterable, Iterator

from claude_memory.records.text import storable

_WILDCARD = re.compile(r"(\*+|\?|\[!?[^\]/]{1,255}\])")
_ANY_FOLDERS = "(?:[^/]+/)*"


class Globs:
    """Patterns of paths below a root, with `*`, `?`, `[abc]` and `**`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        files, folders = [], []
        for pattern in patterns:
            *parents, name = (pattern + "/*" if pattern.endswith("**") else pattern).split("/")
            steps = [_ANY_FOLDERS if part == "**" else _translate(part) + "/" for part in parents]
            files.append("".join(steps) + _translate(name))
            folders += ["".join(steps[: depth + 1]) for depth in range(len(steps))]
        self.matches = re.compile("|".join(files)).fullmatch
        self.leads_on = re.compile("|".join(folders)).fullmatch
        """Given a folder's path with a final slash."""

    def find(self, root: str, problems: list[str]) -> Iterator[tuple[str, os.stat_result]]:
        """The regular files that match. Links to folders are followed, each target once."""
        visited = [os.path.join(os.path.realpath(root), "")]
        waiting = [(root, "")]
        while waiting:
            folder, prefix = waiting.pop()
            for item in _listing(folder, problems):
                relative = prefix + item.name
                try:
                    if self.matches(relative) and stat.S_ISREG((status := item.stat()).st_mode):
                        yield item.path, status
                    elif self.leads_on(relative + "/") and _is_new_folder(item, visited):
                        waiting.append((item.path, relative + "/"))
                except PermissionError as error:
                    problems.append(_describe(item.path, error))
                except OSError:  # gone since the listing, or a link that leads nowhere
                    continue


def has_wildcard(part: str) -> bool:
    return _WILDCARD.search(part) is not None


def _translate(part: str) -> str:
    pieces = []
    for n, piece in enumerate(_WILDCARD.split(part)):
        if n % 2 == 0:
            pieces.append(re.escape(piece))
        elif piece[0] == "[":
            members = re.escape(piece[1:-1].removeprefix("!")).replace(r"\-", "-")
            pieces.append(f"[^/{members}]" if piece[1] == "!" else f"[{members}]")
        else:
            pieces.append("[^/]" if piece == "?" else "[^/]*")
    return "".join(pieces)


def _listing(folder: str, problems: list[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(_describe(folder, error))
        return []


def _is_new_folder(item: os.DirEntry[str], visited: list[str]) -> bool:
    if not item.is_dir():
        return False
    if item.is_symlink():
        target = os.path.join(os.path.realpath(item.path), "")
        if any(target.startswith(seen) or seen.startswith(target) for seen in visited):
            return False
        visited.append(target)
    return True


def _describe(path: str, error: OSError) -> str:
    return f"{storable(path)}: {error.strerror}"
