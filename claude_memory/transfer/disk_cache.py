"""Remembers what the disk answered, so that an import's transaction need not ask it again."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

from claude_memory.files.folder_access import in_folder_sync
from claude_memory.projects.locate import is_gone, locate
from claude_memory.records.projects import RepoLocation

T = TypeVar("T")
Args = TypeVarTuple("Args")


class DiskCache:
    """The results of one import's lookups in users' folders. `prepare_import` fills it.

    A lookup that was not foreseen, as when capture added a project meanwhile, still gets made.
    """

    def __init__(self) -> None:
        self._results: dict[object, Any] = {}

    def get(self, lookup: Callable[[*Args], T], *args: *Args) -> T:
        if (key := (lookup, args)) not in self._results:
            self._results[key] = lookup(*args)
        result: T = self._results[key]
        return result

    def place_of(self, folder: str) -> RepoLocation:
        return self.get(locate, folder)

    def is_gone(self, path: str) -> bool:
        return self.get(_is_gone, path)


def _is_gone(path: str) -> bool:
    return in_folder_sync(path, is_gone, path)
