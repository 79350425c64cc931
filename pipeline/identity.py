"""Which stored project a folder belongs to."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from claude_memory.errors import UserError
from claude_memory.pipeline.places import locate
from claude_memory.records.evidence import Place, Project
from claude_memory.records.ids import derive_id
from claude_memory.records.text import storable
from claude_memory.store import projects
from claude_memory.store.connection import Db


def find_project(db: Db, folder: str, place: Place) -> Project | None:
    return _find(db, projects.load(db), folder, place)


def project_named(db: Db, folder: str) -> Project | None:
    """For what cannot be undone: a subfolder, or a slip in a path, does not name a project."""
    known = projects.load(db)
    if (project := _find(db, known, folder, locate(folder))) is None:
        return None
    roots = {p.root for p in known.values() if project.id in (p.id, p.merged_into)}
    is_root = not roots.isdisjoint(map(storable, (folder, os.path.realpath(folder))))
    if is_root or os.path.isdir(os.path.join(folder, ".git")):
        return project
    raise UserError(
        f"{storable(folder)} is only a part of the project {project.root}: "
        "name that folder if you mean all of it"
    )


def ensure_project(db: Db, folder: str, place: Place) -> Project:
    return _ensure(db, projects.load(db), folder, place)


def ensure_projects(
    db: Db, places: Mapping[str, Place], is_excluded: Callable[[str], bool]
) -> dict[str, int | None]:
    """The project id of each folder, or None if it is excluded."""
    known = projects.load(db)
    ids: dict[str, int | None] = {}
    for folder, place in places.items():
        found = _find(db, known, folder, place)
        shut_out = any(map(is_excluded, (folder, place.root, found.root if found else "")))
        ids[folder] = None if shut_out else _ensure(db, known, folder, place).id
    return ids


def tombstone_ids(place: Place) -> list[str]:
    """Names a project without naming its path, on this machine and on others."""
    return [derive_id("project", name) for name in (place.root, place.origin) if name]


def _ensure(db: Db, known: dict[int, Project], folder: str, place: Place) -> Project:
    project = _find(db, known, folder, place)
    if project is None:
        project = projects.add(db, place)
    elif (current := _brought_up_to_date(project.place, place)) != project.place:
        projects.move(db, project.id, current)
        project = Project(project.id, current)
    known[project.id] = project
    if projects.of_folder(db, storable(folder)) != project.id:
        projects.remember_folder(db, storable(folder), project.id)
    return project


def _find(db: Db, known: Mapping[int, Project], folder: str, place: Place) -> Project | None:
    for project in _candidates(db, known, storable(folder), place):
        if not _is_another_repository(project.place, place):
            return known[project.merged_into or project.id]
    return None


def _candidates(
    db: Db, known: Mapping[int, Project], folder: str, place: Place
) -> Iterator[Project]:
    """Strongest evidence first."""

    def sharing(field: str) -> Iterable[Project]:
        value = getattr(place, field)
        return (p for p in known.values() if value and getattr(p.place, field) == value)

    if remembered := projects.of_folder(db, folder):
        yield known[remembered]
    for field in ("git_dir", "origin", "root"):
        yield from sharing(field)
    # Templates share a first commit, so it counts only for a repository that left its old path.
    yield from (p for p in sharing("first_commit") if not os.path.exists(p.place.git_dir or ""))
    if not os.path.isdir(folder):
        repositories = (p for p in known.values() if p.place.git_dir or p.place.origin)
        parents = [p for p in repositories if folder.startswith(f"{p.root}/")]
        home = os.path.expanduser("~")
        yield from sorted((p for p in parents if p.root != home), key=lambda p: -len(p.root))


def _is_another_repository(known: Place, seen: Place) -> bool:
    """A folder can be emptied and used again. A remote alone can change, and so can a reflog."""
    if known.git_dir != seen.git_dir or not seen.git_dir:
        return known.has_other_origin(seen) and known.root != seen.root
    return known.has_other_origin(seen) and not known.shares_history(seen)


def _brought_up_to_date(known: Place, seen: Place) -> Place:
    if seen.git_dir and (known.root == seen.root or not os.path.isdir(known.root)):
        return Place(seen.root, seen.git_dir, seen.origin or known.origin, seen.first_commit)
    if known.origin is None and known.root == seen.root:
        return Place(known.root, known.git_dir, seen.origin, known.first_commit)
    return known
