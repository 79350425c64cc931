"""Which of our projects an imported thing belongs to. A doubtful match is never made."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import excludes_slug, exclusion
from claude_memory.projects.identity import deciding_roots, ensure_project, find_project
from claude_memory.projects.locate import UNKNOWN
from claude_memory.records.projects import GLOBAL, Project, RepoLocation
from claude_memory.records.text import one_line
from claude_memory.store import dump, projects
from claude_memory.transfer.disk_cache import DiskCache

EXCLUDED = -1
"""Stands for the id of a project that `capture.exclude` shuts out."""


class ProjectMatcher:
    """Finds or creates the stored project for a folder, a name or another profile's project."""

    def __init__(self, work: UnitOfWork, disk: DiskCache, here: str | None) -> None:
        """The project of the folder `here` counts as known, even if nothing of it is stored."""
        db, exclude = work.db, work.settings.capture.exclude
        self.disk = disk
        self._work = work
        self._db = db
        self._exclude = exclude
        self._is_excluded = exclusion(exclude)
        self._here = disk.place_of(here) if here else None
        self._before = projects.load(db)
        self._used: set[int] = set()
        self._holders: dict[int, int] = {}
        self._by_name: dict[str, int] = {}
        self._by_folder: dict[str, int] = {}

    def of_folder(self, folder: str) -> int:
        if folder not in self._by_folder:
            place, gone = self.disk.place_of(folder), self.disk.is_gone
            self._by_folder[folder] = (
                EXCLUDED
                if self.excludes(folder)
                else self._use(ensure_project(self._db, folder, place, gone).id)
            )
        return self._by_folder[folder]

    def excludes(self, folder: str) -> bool:
        """Whether a folder is excluded, or is a worktree or a clone of a project that is."""
        roots = deciding_roots(self._db, folder, self.disk.place_of(folder), self.disk.is_gone)
        return any(map(self._is_excluded, roots))

    def excludes_slug(self, slug: str) -> bool:
        return excludes_slug(self._exclude, slug)

    def knows(self, folder: str) -> bool:
        """Whether a path that a source names means anything on this machine."""
        return os.path.isabs(folder) and (
            self.disk.get(os.path.isdir, folder)
            or self._is_excluded(folder)
            or self.has_project_at(folder)
        )

    def has_project_at(self, folder: str) -> bool:
        return self._find(folder) is not None

    def roots(self) -> frozenset[str]:
        return frozenset(place.root for place in self._places())

    def named(self, name: str) -> int:
        """The one project of that name. Failing that, a project that is only a name."""
        if name.startswith(("/", "~/")):
            return self.of_folder(os.path.expanduser(name))
        if (key := name_key(name)) not in self._by_name:
            places = self._places() + self.disk.get(excluded_places, self._exclude)
            by_folder = [p.root for p in places if name_key(os.path.basename(p.root)) == key]
            by_remote = [p.root for p in places if name_key(f"/{p.origin}").endswith(f"/{key}")]
            self._by_name[key] = self.one_of(by_folder or by_remote, key or UNKNOWN.root)
        return self._by_name[key]

    def one_of(self, folders: Iterable[str], name: str) -> int:
        """The project that these folders agree on, or else the one that is only `name`.

        What an earlier import had to leave under the name joins the project once that is known.
        """
        found = {self._identity(folder): folder for folder in folders}
        stand_in = next((p for p in projects.load(self._db).values() if p.root == name), None)
        if len(found) != 1 or (stand_in and stand_in.merged_into):
            return self.of_folder(name)
        home = self.of_folder(*found.values())
        if stand_in:
            self.merge(stand_in.id, home)
        return home

    def of_place(self, place: RepoLocation) -> int:
        """Match another profile's project. Two of one export are never taken for each other.

        The match may have been merged into another: see `current`.
        """
        known = same_repository(place, list(self._before.values()))
        roots = (place.root, known.root, self._holder(known).root) if known else (place.root,)
        if any(map(self._is_excluded, roots)):
            return EXCLUDED
        # A clone gets a project of its own, which joins ours, so that a split of the two travels.
        is_clone = known and known.root != place.root and known.place.origin == place.origin
        if known is None or (is_clone and place.origin):
            return self._use(projects.add(self._db, place).id)
        if known.root == place.root and (fuller := _completed(known.place, place)) != known.place:
            projects.update(self._db, replace(known, place=fuller))
        return self._use(known.id)

    def merge(self, source: int, target: int) -> None:
        source, target = self.current(source), self.current(target)
        if source != target and EXCLUDED not in (source, target):
            self._work.merge_projects(source, target)

    def current(self, project_id: int) -> int:
        return projects.merged(self._db).get(project_id, project_id)

    def holders(self) -> dict[int, int]:
        """The holder of each project, or EXCLUDED. It is remembered until `forget_holders`."""
        if not self._holders:
            self._work.regroup_projects()
            known = projects.load(self._db)
            self._holders = {GLOBAL: GLOBAL, EXCLUDED: EXCLUDED} | {
                id: EXCLUDED if self._is_excluded(known[project.holder].root) else project.holder
                for id, project in known.items()
            }
        return self._holders

    def forget_holders(self) -> None:
        """Call it when projects may have been joined or split."""
        self._holders = {}

    def drop_empty(self) -> list[Project]:
        """Drop the new projects that were given nothing, and return the others that were used."""
        known, in_use = projects.load(self._db), set(dump.projects_in_use(self._db))
        empty = known.keys() - self._before.keys() - in_use
        # The others were added by writes to which the import gave way.
        own = [id for id in empty if not self._used.isdisjoint((id, known[id].holder))]
        projects.remove_projects(self._db, own)
        used = {self.current(id) for id in self._used} & in_use - {GLOBAL}
        return sorted((known[id] for id in used), key=lambda project: project.root)

    def _find(self, folder: str) -> Project | None:
        return find_project(self._db, folder, self.disk.place_of(folder), self.disk.is_gone)

    def _places(self) -> list[RepoLocation]:
        stored = [project.place for project in projects.load(self._db).values()]
        return [p for p in (*stored, self._here) if p and os.path.isabs(p.root)]

    def _identity(self, folder: str) -> int | str:
        place = self.disk.place_of(folder)
        known = self._find(folder)
        return known.id if known else place.root

    def _holder(self, project: Project) -> Project:
        return self._before[project.holder]

    def _use(self, project_id: int) -> int:
        self._used.add(project_id)
        return project_id


def name_key(name: str) -> str:
    """Normalise a project's name, so that letter case and word separators do not matter."""
    return re.sub(r"[ _-]+", "-", one_line(name).casefold())


def excluded_places(patterns: Iterable[str]) -> list[RepoLocation]:
    """An excluded project is not stored, so only the disk can tell that a name is one's."""
    tops = [os.path.expandvars(os.path.expanduser(p)).rstrip("/*") for p in patterns]
    found = (path for top in filter(os.path.isabs, tops) for path in glob.glob(top))
    return [
        RepoLocation(path) for top in found for path in (top, *glob.glob(f"{glob.escape(top)}/*"))
    ]


def same_repository(place: RepoLocation, known: list[Project]) -> Project | None:
    """Strongest evidence first. Templates share a first commit, so the name must agree as well."""

    def same_name(other: RepoLocation) -> bool:
        return os.path.basename(place.root) == os.path.basename(other.root)

    tests: list[Callable[[RepoLocation], bool]] = [
        lambda other: place == other,
        lambda other: (
            place.root == other.root
            and (place.shares_history(other) or not place.has_other_origin(other))
        ),
        lambda other: place.origin is not None and place.origin == other.origin,
        lambda other: place.origin == other.root or place.root == other.origin,
        lambda other: (
            place.shares_history(other) and same_name(other) and not place.has_other_origin(other)
        ),
    ]
    return next((project for test in tests for project in known if test(project.place)), None)


def _completed(own: RepoLocation, other: RepoLocation) -> RepoLocation:
    return RepoLocation(
        own.root,
        own.git_dir or other.git_dir,
        own.origin or other.origin,
        own.first_commit or other.first_commit,
    )
