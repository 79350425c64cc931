"""Matches a folder to its stored project, and creates the project if there is none."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from claude_memory.records.ids import derive_id
from claude_memory.records.projects import Project, RepoLocation
from claude_memory.records.text import storable
from claude_memory.store import projects
from claude_memory.store.connection import Db

PathTest = Callable[[str], bool]


def find_project(db: Db, folder: str, place: RepoLocation, gone: PathTest) -> Project | None:
    """The stored project of a folder, if there is one.

    A task works out `gone` for the `paths_to_check` first, to keep disk work out of the
    transaction.
    """
    return _find(db, projects.load(db), folder, place, gone)


def remembered_place(db: Db, folder: str) -> RepoLocation | None:
    id = projects.of_folder(db, storable(folder))
    return projects.load(db)[id].place if id else None


def paths_to_check(db: Db, places: Mapping[str, RepoLocation]) -> set[str]:
    """Every path whose absence bears on the projects of these folders."""
    known = projects.load(db)
    paths = {*places, *(place.root for place in places.values())}
    for folder, place in places.items():
        for project in _candidates(db, known, folder, place, lambda _: True):
            paths |= {known[project.merged_into or project.id].root, project.place.git_dir or ""}
    seen = {p for place in places.values() if place.git_dir for p in (place.root, place.git_dir)}
    return paths - seen - {""}


def roots_of(db: Db, project: Project) -> set[str]:
    """The project's root, and those of the projects that were merged into it."""
    return {p.root for p in projects.load(db).values() if project.id in (p.id, p.merged_into)}


def current_project(db: Db, project: Project) -> Project:
    """A project that was looked up before this transaction, or the one it has since joined."""
    known = projects.load(db)
    return known[known[project.id].merged_into or project.id]


def ensure_project(db: Db, folder: str, place: RepoLocation, gone: PathTest) -> Project:
    return _ensure(db, projects.load(db), folder, place, gone)


def ensure_projects(
    db: Db, places: Mapping[str, RepoLocation], is_excluded: PathTest, gone: PathTest
) -> dict[str, int | None]:
    """The project id of each folder, or None if it is excluded."""
    known = projects.load(db)
    ids: dict[str, int | None] = {}
    for folder, place in places.items():
        found = _find(db, known, folder, place, gone)
        shut_out = any(map(is_excluded, (folder, place.root, found.root if found else "")))
        ids[folder] = None if shut_out else _ensure(db, known, folder, place, gone).id
    return ids


def tombstone_ids(place: RepoLocation) -> list[str]:
    """Ids that name a project without revealing its path, on this machine and on others."""
    return [derive_id("project", name) for name in (place.root, place.origin) if name]


def _ensure(
    db: Db, known: dict[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Project:
    project = _find(db, known, folder, place, gone)
    if project is None:
        project = projects.add(db, place)
    elif any(p.merged_into and p.root == place.root != project.root for p in known.values()):
        pass  # A folder of a project that was merged in is not where this one has moved to.
    elif (current := _brought_up_to_date(project.place, place, gone)) != project.place:
        projects.move(db, project.id, current)
        project = Project(project.id, current)
    known[project.id] = project
    if projects.of_folder(db, storable(folder)) != project.id:
        projects.remember_folder(db, storable(folder), project.id)
    return project


def _find(
    db: Db, known: Mapping[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Project | None:
    for project in _candidates(db, known, folder, place, gone):
        if not _is_another_repository(project.place, place):
            return known[project.merged_into or project.id]
    return None


def _candidates(
    db: Db, known: Mapping[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Iterator[Project]:
    """Strongest evidence first."""

    def sharing(field: str) -> Iterable[Project]:
        value = getattr(place, field)
        return (p for p in known.values() if value and getattr(p.place, field) == value)

    if remembered := projects.of_folder(db, storable(folder)):
        yield known[remembered]
    for field in ("git_dir", "origin", "root"):
        yield from sharing(field)
    # Templates share a first commit, so it counts only for a repository that left its old path.
    yield from (p for p in sharing("first_commit") if not p.place.git_dir or gone(p.place.git_dir))
    if gone(folder):
        repositories = (p for p in known.values() if p.place.git_dir or p.place.origin)
        parents = [p for p in repositories if storable(folder).startswith(f"{p.root}/")]
        home = os.path.expanduser("~")
        yield from sorted((p for p in parents if p.root != home), key=lambda p: -len(p.root))


def _is_another_repository(known: RepoLocation, seen: RepoLocation) -> bool:
    """A folder can be emptied and used again. A remote alone can change, and so can a reflog."""
    if known.git_dir != seen.git_dir or not seen.git_dir:
        return known.has_other_origin(seen) and known.root != seen.root
    return known.has_other_origin(seen) and not known.shares_history(seen)


def _brought_up_to_date(known: RepoLocation, seen: RepoLocation, gone: PathTest) -> RepoLocation:
    if seen.git_dir and (known.root == seen.root or gone(known.root)):
        return RepoLocation(seen.root, seen.git_dir, seen.origin or known.origin, seen.first_commit)
    if known.origin is None and known.root == seen.root:
        return RepoLocation(known.root, known.git_dir, seen.origin, known.first_commit)
    return known
