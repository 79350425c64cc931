"""Matches a folder to its stored project, and creates the project if there is none.

Each checkout, and each folder that is gone, has a project of its own. `grouping` decides which of
them are joined, so any join can be undone. The one that has the records of a group is its holder.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from claude_memory.projects.grouping import is_windows_path
from claude_memory.projects.joins import likely_holder
from claude_memory.records.clues import Clue, ClueKind, ProjectClue, path_digest, remote_digest
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import Link, Project, RepoLocation
from claude_memory.records.text import storable
from claude_memory.records.worktrees import manager_folder
from claude_memory.store import clues, links, projects
from claude_memory.store.connection import Db

PathTest = Callable[[str], bool]

_UNSTORED = 2**62
"""The id of a project that is only being tried out. It is later than any that is stored."""


def find_project(
    db: Db, folder: str, place: RepoLocation, gone: PathTest, shown: Sequence[Clue] = ()
) -> Project | None:
    """The stored project that holds a folder's records, or that would if it showed these clues.

    A task works out `gone` for the `paths_to_check` first, to keep disk work out of the
    transaction.
    """
    known = projects.load(db)
    part = _find(db, known, folder, place, gone)
    if part and (part.place.git_dir or not shown):
        return known[part.holder]
    if part is None and not shown and not _may_join(db, known, place):
        return None
    return known.get(likely_holder(db, part or Project(_UNSTORED, place), shown).id)


def find_part(db: Db, folder: str, place: RepoLocation, gone: PathTest) -> Project | None:
    """The folder's own project, which may have joined another."""
    return _find(db, projects.load(db), folder, place, gone)


def deciding_roots(
    db: Db, folder: str, place: RepoLocation, gone: PathTest, shown: Sequence[Clue] = ()
) -> tuple[str, ...]:
    """The paths of which any, if it is excluded, excludes the folder."""
    found = find_part(db, folder, place, gone), find_project(db, folder, place, gone, shown)
    return folder, place.root, *(project.root for project in found if project)


def remembered_place(db: Db, folder: str) -> RepoLocation | None:
    id = projects.of_folder(db, storable(folder))
    return projects.load(db)[id].place if id else None


def paths_to_check(db: Db, places: Mapping[str, RepoLocation]) -> set[str]:
    """Every path whose absence bears on the projects of these folders."""
    known = projects.load(db)
    paths = set()
    for folder, place in places.items():
        for project in _candidates(db, known, folder, place, lambda _: True):
            paths |= {project.root, known[project.holder].root, project.place.git_dir or ""}
    seen = {p for place in places.values() if place.git_dir for p in (place.root, place.git_dir)}
    return paths - seen - {""}


def parts_of(db: Db, project: Project) -> list[Project]:
    """A holder, and the projects that have joined it."""
    return [part for part in projects.load(db).values() if part.holder == project.id]


def current_project(db: Db, project: Project) -> Project:
    """A project that was looked up before this transaction, or the one it has since joined."""
    known = projects.load(db)
    return known[known[project.id].holder]


def ensure_project(db: Db, folder: str, place: RepoLocation, gone: PathTest) -> Project:
    """The project that holds a folder's records. The folder's own is created if it is new."""
    return current_project(db, ensure_parts(db, {folder: place}, gone)[folder])


def ensure_parts(db: Db, places: Mapping[str, RepoLocation], gone: PathTest) -> dict[str, Project]:
    """Each folder's own project, which is created if it is new."""
    known = projects.load(db)
    return {folder: _ensure(db, known, folder, place, gone) for folder, place in places.items()}


def tombstone_ids(place: RepoLocation) -> list[str]:
    """Ids that name a project without revealing its path, on this machine and on others."""
    return [derive_id("project", name) for name in (place.root, place.origin) if name]


def group_tombstone_ids(db: Db, holder: Project) -> list[str]:
    """The ids of a holder and its parts, less the remote of a clone that was split from them."""
    known = projects.load(db).values()
    spared = {id for p in known if p.holder != holder.id for id in tombstone_ids(p.place)[1:]}
    return sorted({id for p in parts_of(db, holder) for id in tombstone_ids(p.place)} - spared)


def _ensure(
    db: Db, known: dict[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Project:
    project = _find(db, known, folder, place, gone)
    if project is None:
        # A checkout is in use, so it joins at once. Other folders wait for the next regrouping.
        holder = find_project(db, folder, place, gone) if place.git_dir else None
        project = projects.add(db, place, merged_into=holder.id if holder else None)
    elif (current := _brought_up_to_date(project, place, gone)) != project:
        _keep_clones(db, known, project, current.place)
        projects.update(db, project := current)
    known[project.id] = project
    holder = known[project.holder]
    if place.git_dir and holder.is_on_disk and holder.id != project.id and gone(holder.root):
        known[holder.id] = replace(holder, missing=True)
        projects.update(db, known[holder.id])
    if projects.of_folder(db, storable(folder)) != project.id:
        projects.remember_folder(db, storable(folder), project.id)
    if place.git_dir and (managed := manager_folder(storable(folder))):
        clues.add(db, [ProjectClue(project.id, ClueKind.WORKTREE_FOLDER, path_digest(managed[0]))])
    return project


def _keep_clones(db: Db, known: Mapping[int, Project], old: Project, new: RepoLocation) -> None:
    """Keep the clones that still have a renamed remote. Any link of the user's outranks these."""
    if old.place.has_other_origin(new):
        group = (p for p in known.values() if p.holder == old.holder and p.id != old.id)
        ends = (sorted((p.id, old.id), key=lambda id: id == old.holder) for p in group)
        links.add(db, [Link(source, target, True, 0) for source, target in ends])


def _may_join(db: Db, known: Mapping[int, Project], place: RepoLocation) -> bool:
    """A quick test that spares most new folders the work of grouping."""
    is_nested = any(place.root.startswith(f"{p.root}/") for p in known.values())
    if is_windows_path(place.root) or (is_nested and not place.git_dir):
        return True
    remotes = [remote_digest(place.origin)] if place.origin else []
    origins = {remote_digest(p.place.origin) for p in known.values() if p.place.origin}
    return not origins.isdisjoint(remotes) or clues.any_shown(
        db, [*remotes, path_digest(place.root)]
    )


def _find(
    db: Db, known: Mapping[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Project | None:
    candidates = _candidates(db, known, folder, place, gone)
    return next((p for p in candidates if not _is_another_repository(p.place, place)), None)


def _candidates(
    db: Db, known: Mapping[int, Project], folder: str, place: RepoLocation, gone: PathTest
) -> Iterator[Project]:
    """Strongest evidence first."""

    def sharing(field: str) -> Iterator[Project]:
        value = getattr(place, field)
        return (p for p in known.values() if value and getattr(p.place, field) == value)

    if remembered := projects.of_folder(db, storable(folder)):
        # A release pointed the folders of a merged project at the one that it had joined.
        yield from (p for p in sharing("root") if p.merged_into == remembered)
        yield known[remembered]
    yield from sharing("git_dir")
    yield from sharing("root")
    # Clones share a remote and templates a first commit, so these only find one that has moved.
    for field in ("origin", "first_commit") if place.git_dir else ():
        left = (p for p in sharing(field) if p.place.git_dir and gone(p.place.git_dir))
        yield from (p for p in left if not p.merged_into)


def _is_another_repository(known: RepoLocation, seen: RepoLocation) -> bool:
    """A folder can be emptied and used again. A remote alone can change, and a reflog expire."""
    if known.git_dir != seen.git_dir or not seen.git_dir:
        return known.has_other_origin(seen) and known.root != seen.root
    is_comparable = seen.first_commit is not None and known.first_commit != ""
    return known.has_other_origin(seen) and is_comparable and not known.shares_history(seen)


def _brought_up_to_date(project: Project, seen: RepoLocation, gone: PathTest) -> Project:
    known = project.place
    if seen.git_dir and (known.root == seen.root or gone(known.root)):
        first_commit = known.first_commit if seen.first_commit is None else seen.first_commit
        place = RepoLocation(seen.root, seen.git_dir, seen.origin or known.origin, first_commit)
        return replace(project, place=place, missing=False)
    if known.origin is None and known.root == seen.root:
        return replace(project, place=replace(known, origin=seen.origin))
    return project
