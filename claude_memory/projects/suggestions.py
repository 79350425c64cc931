"""Suggests joins for which the evidence is too weak to make them unasked."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from claude_memory.projects.grouping import COMMIT_KINDS, Evidence, rank
from claude_memory.records.clues import ClueKind
from claude_memory.records.projects import Project
from claude_memory.records.worktrees import enclosing_checkout, manager_folder
from claude_memory.store import clues, links, projects, stats
from claude_memory.store.connection import Db

MIN_SHARED_FILES = 3
MIN_SHARE_OF_FILES = 0.5
STRONG, FAIR, WEAK = 4, 2, 1
"""The weight of a piece of evidence."""

_NAME_SEPARATOR = re.compile(r"[-_.]")


class Suggestion(NamedTuple):
    """A project whose folder is gone, the project that it probably belongs to, and why."""

    source: Project
    target: Project
    sessions: int
    evidence: list[str]


@dataclass(frozen=True, slots=True)
class _Traits:
    """What a project and the projects in it have shown."""

    project: Project
    is_identified: bool
    names: set[str]
    likely_names: set[str]
    """The names of the repositories of which its folder could be a worktree or a copy."""
    remotes: set[str]
    checkouts: set[str]
    commits: set[str]
    worktree_folders: set[str]
    files: set[str]


def suggest(db: Db, gone: Collection[str], is_excluded: Callable[[str], bool]) -> list[Suggestion]:
    """`gone` holds the roots that no longer exist. Of two equal targets, neither is named."""
    if not gone:
        return []
    known = projects.load(db)
    groups = _traits(db, known)
    in_use = stats.project_sizes(db)
    apart = {
        frozenset((known[link.source].holder, known[link.target].holder))
        for link in links.load(db)
        if not link.joined
    }
    ranked = sorted(
        (group for group in groups if not is_excluded(group.project.root)),
        key=lambda group: (
            group.project.root in gone,
            not group.is_identified,
            rank(group.project),
        ),
    )
    found: dict[int, Suggestion] = {}
    for position, source in enumerate(ranked):
        if source.project.root not in gone or source.project.id not in in_use:
            continue
        fitting: dict[Project, dict[str, int]] = defaultdict(dict)
        for other in ranked[:position]:
            earlier = found.get(other.project.id)
            target = earlier.target if earlier else other.project
            if reasons := _reasons(source, other):
                fitting[target] = max(fitting[target], reasons, key=_weight)
        best = sorted(fitting, key=lambda target: -_weight(fitting[target]))
        is_tied = len(best) > 1 and _weight(fitting[best[0]]) == _weight(fitting[best[1]])
        if best and not is_tied:
            going = {best[0].id, *(id for id, s in found.items() if s.target == best[0])}
            if not any(frozenset((source.project.id, id)) in apart for id in going):
                sessions, evidence = in_use[source.project.id].sessions, list(fitting[best[0]])
                found[source.project.id] = Suggestion(source.project, best[0], sessions, evidence)
    return sorted(found.values(), key=lambda one: (one.target.root, one.source.root))


def _weight(reasons: Mapping[str, int]) -> int:
    return sum(reasons.values())


def _reasons(source: _Traits, target: _Traits) -> dict[str, int]:
    """Each piece of evidence that they are one, with its weight."""
    reasons = {}
    if source.remotes & target.remotes:
        reasons["both showed the same remote"] = STRONG
    if source.checkouts & target.checkouts:
        reasons["git named the same checkout in both"] = STRONG
    if source.is_identified and target.is_identified and not reasons:
        return {}  # Two repositories can share a name, a layout, and a template's commits.
    if source.worktree_folders & target.worktree_folders:
        reasons["both have worktrees in the same folder"] = FAIR
    if names := source.likely_names & target.names:
        name = max(sorted(names), key=len)
        is_longest = name == max(sorted(source.likely_names), key=len)
        reasons[f"its path has the name {name}"] = FAIR if is_longest else WEAK
    files = sorted(source.files & target.files)
    if len(files) >= max(MIN_SHARED_FILES, MIN_SHARE_OF_FILES * len(source.files)):
        reasons[f"both worked on {len(files)} files, such as {files[0]}"] = FAIR
    if reasons and source.commits & target.commits:
        reasons["both showed the same commit"] = WEAK
    return reasons


def _traits(db: Db, known: Mapping[int, Project]) -> list[_Traits]:
    evidence = Evidence(known, clues.relevant(db))
    files = stats.files_by_project(db)
    members = defaultdict(list)
    for project in known.values():
        members[project.holder].append(project)

    def traits(holder: Project, parts: Sequence[Project]) -> _Traits:
        def collect(of: Callable[[int], Iterable[str]]) -> set[str]:
            return {item for part in parts for item in of(part.id)}

        origins = {part.place.origin.rpartition("/")[2] for part in parts if part.place.origin}
        folders = {p.name.lower() for p in parts if not manager_folder(p.root)}
        roots = sorted(projects.folders_of(db, holder.id), key=len)
        return _Traits(
            project=holder,
            is_identified=any(evidence.is_identified(part.id) for part in parts),
            names=origins | folders,
            likely_names=_likely_names(holder),
            remotes=collect(evidence.all_remotes),
            checkouts=collect(evidence.checkouts),
            commits=collect(lambda id: evidence.shown(id, *COMMIT_KINDS)),
            worktree_folders=collect(lambda id: evidence.shown(id, ClueKind.WORKTREE_FOLDER)),
            files=_relative(files.get(holder.id, ()), roots),
        )

    return [traits(known[id], parts) for id, parts in members.items()]


def _likely_names(project: Project) -> set[str]:
    """`shop-rounding` may be a worktree of `shop`, and so may `worktrees/shop/lisbon`."""
    if managed := manager_folder(project.root):
        return {managed[1].lower()}
    above, _, name = project.root.lower().rpartition("/")
    container, _, parent = above.rpartition("/")
    if container.endswith(("worktrees", "workspaces")) and "/.codex/" not in above:
        return {parent, name}
    if parent.endswith("worktrees") and (owner := parent.removesuffix("worktrees").strip("-_.")):
        return {owner}
    return {name, *(name[: found.start()] for found in _NAME_SEPARATOR.finditer(name))} - {""}


def _relative(paths: Iterable[str], roots: Sequence[str]) -> set[str]:
    """Those below one of the roots. A file at the top, such as README.md, is in any project."""
    found = set()
    for path in paths:
        if root := next((root for root in roots if path.startswith(f"{root}/")), None):
            inner = [r for r in roots if path.startswith(f"{r}/") and enclosing_checkout(r) != r]
            found.add(path[len(inner[0] if inner else root) + 1 :])
    return {path for path in found if "/" in path and not path.startswith(".")}
