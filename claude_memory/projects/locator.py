"""Async lookup of a folder's project, with no disk work on the event loop or in a transaction."""

import os
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

import anyio

from claude_memory.errors import UserError
from claude_memory.files.folder_access import FolderAccessError, in_folder
from claude_memory.log import Problems
from claude_memory.projects import identity
from claude_memory.projects.exclusion import exclusion
from claude_memory.projects.locate import is_gone, read_place
from claude_memory.records.clues import Clue
from claude_memory.records.projects import Project, RepoLocation
from claude_memory.records.text import storable
from claude_memory.store.database import Database

T = TypeVar("T")
Args = TypeVarTuple("Args")


class Locator:
    """Reads users' folders, and reports those that are blocked or denied as problems."""

    def __init__(self, database: Database, problems: Problems) -> None:
        self._database = database
        self._problems = problems
        self._failed: dict[tuple[str, object], Callable[[], Awaitable[object]]] = {}

    @property
    def inaccessible(self) -> Container[str]:
        return {folder for folder, _ in self._failed}

    async def read(self, folder: str, work: Callable[[*Args], T], *args: *Args) -> T:
        """Run `work` on a folder in a thread. Raises FolderAccessError.

        `work` must change nothing, since `recheck` repeats it.
        """
        problem = f"folder {folder} {work.__qualname__}"
        try:
            result = await in_folder(folder, work, *args)
        except FolderAccessError as error:
            self._failed[folder, work] = partial(self.read, folder, work, *args)
            self._problems.report(problem, str(error))
            raise
        self._failed.pop((folder, work), None)
        self._problems.clear(problem)
        return result

    async def read_or(self, default: T, folder: str, work: Callable[[*Args], T], *args: *Args) -> T:
        """Like `read`, but returns `default` if the folder is blocked or denied."""
        try:
            return await self.read(folder, work, *args)
        except FolderAccessError:
            return default

    async def recheck(self) -> None:
        """Clear the problems of folders that have become accessible."""

        async def attempt(again: Callable[[], Awaitable[object]]) -> None:
            with suppress(FolderAccessError):
                await again()

        async with anyio.create_task_group() as tasks:
            for again in self._failed.values():
                tasks.start_soon(attempt, again)

    async def place_of(self, folder: str, origin_hint: str | None = None) -> RepoLocation:
        """The location of a folder's project.

        With no access, a known folder stays in its project, and a new one is not guessed at.
        """
        try:
            return await self.read(folder, read_place, folder, origin_hint)
        except FolderAccessError:
            if known := await self._database.read(identity.remembered_place, folder):
                return known
            raise

    async def project_named(self, folder: str) -> Project | None:
        """The project whose root this is. For what cannot be undone, so a subfolder is refused."""
        if (project := await self.project_of(folder, await self.place_of(folder))) is None:
            return None
        roots = {part.root for part in await self._database.read(identity.parts_of, project)}
        if storable(folder) in roots or await in_folder(folder, _is_a_root, folder, roots):
            return project
        raise UserError(
            f"{storable(folder)} is only a part of the project {project.root}: "
            "name that folder if you mean all of it"
        )

    async def project_of(self, folder: str, place: RepoLocation) -> Project | None:
        gone = await self.gone_paths({folder: place})
        return await self._database.read(identity.find_project, folder, place, gone.__contains__)

    async def is_excluded(
        self,
        folder: str,
        place: RepoLocation,
        patterns: tuple[str, ...],
        shown: Sequence[Clue] = (),
    ) -> bool:
        """Also if it belongs to an excluded project, or would once these clues are stored."""
        if not patterns:
            return False
        gone = (await self.gone_paths({folder: place})).__contains__
        paths = await self._database.read(identity.deciding_roots, folder, place, gone, shown)
        return await self.read(folder, _any_excluded, patterns, paths)

    async def gone_paths(self, places: Mapping[str, RepoLocation]) -> set[str]:
        """The paths that no longer exist, among those needed to match these folders to projects."""
        return await self.gone_among(await self._database.read(identity.paths_to_check, places))

    async def gone_among(self, paths: Iterable[str]) -> set[str]:
        gone = set()

        async def check(path: str) -> None:
            if await self.read_or(False, path, is_gone, path):
                gone.add(path)

        async with anyio.create_task_group() as tasks:
            for path in paths:
                tasks.start_soon(check, path)
        return gone


def _is_a_root(folder: str, roots: set[str]) -> bool:
    return storable(os.path.realpath(folder)) in roots or os.path.isdir(f"{folder}/.git")


def _any_excluded(patterns: tuple[str, ...], paths: tuple[str, ...]) -> bool:
    return any(map(exclusion(patterns), paths))
