"""Decides which projects are one, from their locations, their clues and the user's links.

It is a pure function of those three, so the order of reading and of importing does not matter.
Evidence that fits two repositories joins neither. docs/projects.md lists the rules.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import permutations

from claude_memory.records.clues import ClueKind, ProjectClue, path_digest, remote_digest
from claude_memory.records.projects import Link, Project
from claude_memory.records.worktrees import is_home, manager_folder

MIN_LISTED_COMMITS = 2
"""Projects from one template share its commit, so one that neither made proves nothing."""
REMOTE_KINDS = (ClueKind.PUSH, ClueKind.ORIGIN, ClueKind.PULL_REQUEST, ClueKind.OTHER_PUSH)
COMMIT_KINDS = (ClueKind.COMMIT_MADE, ClueKind.COMMIT_LISTED)

Pair = tuple[int, int]

_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\|/mnt/[a-z]/")


def find_holders(
    projects: Mapping[int, Project], clues: Iterable[ProjectClue], links: Sequence[Link]
) -> dict[int, int]:
    """For each project, the one that holds its records: itself, or the one that it has joined."""
    groups = _Groups(projects)
    merges = groups.obey(links)
    Evidence(projects, clues).join(groups)
    sources = {link.source for link in merges}
    holders = {id: groups.of(id) for id in projects}
    chosen: dict[int, int] = {}
    for target in (link.target for link in merges if link.target not in sources):
        best = groups.of(target)
        keeps = projects[target].is_on_disk or best in sources or not projects[best].is_on_disk
        chosen.setdefault(best, target if keeps else best)
    return {id: chosen.get(best, best) for id, best in holders.items()}


def rank(project: Project) -> tuple[bool, bool, int, bool, int, str, str]:
    """Sorts first the project that should name a group: a checkout on disk, the first one seen."""
    place = project.place
    return (
        not place.git_dir,
        project.missing,
        project.id if place.git_dir else 0,
        manager_folder(place.root) is not None,
        len(place.root),
        place.root,
        place.origin or "",
    )


def is_windows_path(path: str) -> bool:
    """Whether letter case does not matter in it, as on a drive that WSL has mounted."""
    return _WINDOWS.match(path) is not None


class _Groups:
    """Disjoint sets of projects, each named by its best-ranked member, that respect splits."""

    def __init__(self, projects: Mapping[int, Project]) -> None:
        self.order = {p.id: n for n, p in enumerate(sorted(projects.values(), key=rank))}
        self._projects = projects
        self._members = {id: [id] for id in projects}
        self._group = {id: id for id in projects}
        self._apart: list[Pair] = []

    def of(self, id: int) -> int:
        return self._group[id]

    def union(self, one: int, other: int) -> bool:
        """Returns whether it joined two groups."""
        kept, lost = sorted((self.of(one), self.of(other)), key=self.order.__getitem__)
        if kept == lost or any({self.of(a), self.of(b)} == {kept, lost} for a, b in self._apart):
            return False
        self._group.update(dict.fromkeys(self._members[lost], kept))
        self._members[kept] += self._members.pop(lost)
        return True

    def union_all(self, ids: Iterable[int]) -> None:
        """Join each to the best-ranked one from which it was not split."""
        leaders: list[int] = []
        for id in sorted(ids, key=self.order.__getitem__):
            if not any(self.of(id) == self.of(first) or self.union(first, id) for first in leaders):
                leaders.append(id)

    def obey(self, links: Sequence[Link]) -> list[Link]:
        """Apply links so that the newest wins. Returns the merges that applied, newest first."""

        def newest_first(link: Link) -> tuple[int, bool, str, str]:
            ends = self._projects[link.source].root, self._projects[link.target].root
            return -link.at, link.joined, *ends

        merges = []
        for link in sorted(links, key=newest_first):
            if not link.joined:
                self._apart.append((link.source, link.target))
            elif self.union(link.source, link.target):
                merges.append(link)
        return merges


class Evidence:
    """The clues of all projects, and the rules that join projects on them."""

    def __init__(self, projects: Mapping[int, Project], clues: Iterable[ProjectClue]) -> None:
        self._projects = projects
        self._shown: defaultdict[tuple[int, ClueKind], set[str]] = defaultdict(set)
        for id, kind, digest in clues:
            self._shown[id, kind].add(digest)
        for id, project in projects.items():
            if managed := manager_folder(project.root):
                self._shown[id, ClueKind.WORKTREE_FOLDER].add(path_digest(managed[0]))
        self._origins = {id: self._origins_of(project) for id, project in projects.items()}
        self._usable = {
            id for id, p in projects.items() if p.place.git_dir or len(self.own_remotes(id)) < 2
        }
        """A folder that showed several remotes may have held several repositories in turn."""

    def shown(self, id: int, *kinds: ClueKind) -> set[str]:
        return set().union(*(self._shown.get((id, kind), ()) for kind in kinds))

    def own_remotes(self, id: int) -> set[str]:
        """Its origin, or else the remotes of its pull requests, or else of its other pushes."""
        return (
            self._origins[id]
            or self.shown(id, ClueKind.PULL_REQUEST)
            or self.shown(id, ClueKind.OTHER_PUSH)
        )

    def all_remotes(self, id: int) -> set[str]:
        return self._origins[id] | self.shown(id, *REMOTE_KINDS)

    def checkouts(self, id: int) -> set[str]:
        return {path_digest(self._projects[id].root), *self.shown(id, ClueKind.CHECKOUT)}

    def is_identified(self, id: int) -> bool:
        """Whether git or a remote has said which repository it is."""
        return bool(self._projects[id].place.git_dir or self.own_remotes(id))

    def join(self, groups: _Groups) -> None:
        """Apply the rules, strongest first."""
        for ids in self._sharing(self._windows_path) + self._sharing(self._origins.__getitem__):
            groups.union_all(ids)
        on_disk = {id for id, project in self._projects.items() if project.place.git_dir}
        for pairs in (self._named_checkouts(), self._former_remotes()):
            _attach(groups, pairs, on_disk)
        self._join_by_pull_requests(groups, on_disk)
        identified = set(filter(self.is_identified, self._usable))
        strong = self._pairs(self.checkouts) + self._shared_commits()
        weak = [self._pairs(lambda id: self.shown(id, ClueKind.WORKTREE_FOLDER)), self._parents()]
        while any(_attach(groups, pairs, identified) for pairs in (strong, *weak)):
            pass
        known = set(map(groups.of, identified))
        for one, other in sorted(strong, key=lambda pair: [groups.order[id] for id in pair]):
            if not {groups.of(one), groups.of(other)} & known:
                groups.union(one, other)

    def _origins_of(self, project: Project) -> set[str]:
        if project.place.origin:
            return {remote_digest(project.place.origin)}
        if project.place.git_dir:
            return set()
        pushed, listed = (self.shown(project.id, k) for k in (ClueKind.PUSH, ClueKind.ORIGIN))
        # A bare `git push` on a contributor's branch goes to their fork.
        return listed or pushed & self.shown(project.id, ClueKind.PULL_REQUEST) or pushed

    def _windows_path(self, id: int) -> set[str]:
        place = self._projects[id].place
        name = place.root.replace("\\", "/").rstrip("/").lower()
        return {f"{name} {place.origin}"} if is_windows_path(place.root) else set()

    def _sharing(self, keys: Callable[[int], Iterable[str]]) -> list[list[int]]:
        """For each key that several projects have, those projects."""
        by_key = defaultdict(list)
        for id in self._usable:
            for key in keys(id):
                by_key[key].append(id)
        return [ids for _, ids in sorted(by_key.items()) if len(ids) > 1]

    def _pairs(self, keys: Callable[[int], Iterable[str]]) -> list[Pair]:
        """Each project that is not identified, with each that shares a key, once for each key."""
        unknown = {id for id in self._usable if not self.is_identified(id)}
        shared = (ids for ids in self._sharing(keys) if not unknown.isdisjoint(ids))
        return [(a, b) for ids in shared for a, b in permutations(ids, 2) if a in unknown]

    def _matches(
        self, asked: Callable[[int], Iterable[str]], offered: Callable[[int], Iterable[str]]
    ) -> list[Pair]:
        """Each project, with each that offers a key for which it asks."""
        by_key = defaultdict(list)
        for id in self._usable:
            for key in offered(id):
                by_key[key].append(id)
        return [(a, b) for a in self._usable for key in asked(a) for b in by_key.get(key, ())]

    def _named_checkouts(self) -> list[Pair]:
        def root(id: int) -> list[str]:
            place = self._projects[id].place
            return [path_digest(place.root)] if place.git_dir else []

        return self._matches(lambda id: self.shown(id, ClueKind.CHECKOUT), root)

    def _former_remotes(self) -> list[Pair]:
        """A checkout on disk has pushed to the remote, which it has since renamed."""

        def pushed(id: int) -> set[str]:
            place = self._projects[id].place
            kinds = (ClueKind.PUSH,) if place.origin else REMOTE_KINDS
            return self.shown(id, *kinds) if place.git_dir else set()

        return self._matches(self._origins.__getitem__, pushed)

    def _join_by_pull_requests(self, groups: _Groups, on_disk: set[int]) -> None:
        """Join on the remotes that are not `origin`, which a fork and its upstream both show."""

        def claimed(id: int) -> set[str]:
            return self.all_remotes(id) if id in on_disk else self._origins[id]

        def without_origin(id: int) -> set[str]:
            return set() if self._origins[id] else self.own_remotes(id)

        def upstream(id: int) -> set[str]:
            opened = self.shown(id, ClueKind.PULL_REQUEST)
            is_fork = self._origins[id] and self._origins[id].isdisjoint(opened)
            return opened if is_fork and len(opened) == 1 else set()

        with_origin = {id for id in self._usable if self._origins[id]} | on_disk
        _attach(groups, self._matches(without_origin, claimed), with_origin)
        _attach(groups, self._matches(without_origin, self.all_remotes), with_origin)
        settled = set(map(groups.of, with_origin))
        for ids in self._sharing(without_origin):
            groups.union_all(id for id in ids if groups.of(id) not in settled)
        forks = self._matches(upstream, self._origins.__getitem__)
        _attach(groups, forks, on_disk | {b for _, b in forks})

    def _shared_commits(self) -> list[Pair]:
        counts = Counter(self._pairs(lambda id: self.shown(id, *COMMIT_KINDS)))

        def has_made(one: int, other: int) -> bool:
            made = self.shown(one, ClueKind.COMMIT_MADE)
            return not made.isdisjoint(self.shown(other, *COMMIT_KINDS))

        return [
            (a, b)
            for (a, b), count in counts.items()
            if count >= MIN_LISTED_COMMITS or has_made(a, b) or has_made(b, a)
        ]

    def _parents(self) -> list[Pair]:
        """Each folder, with the nearest repository above it."""
        repositories = defaultdict(list)
        for id in filter(self.is_identified, self._usable):
            if not is_home(root := self._projects[id].root):
                repositories[root].append(id)
        pairs = []
        for id in self._usable:
            path = self._projects[id].root.rpartition("/")[0]
            while path and path not in repositories:
                path = path.rpartition("/")[0]
            pairs += [(id, parent) for parent in repositories.get(path, ())]
        return pairs


def _attach(groups: _Groups, pairs: Iterable[Pair], anchors: Iterable[int]) -> bool:
    """Join each group without an anchor to the anchored group that it is paired with.

    It stays alone if there are several. Returns whether anything was joined.
    """
    anchored = set(map(groups.of, anchors))
    candidates = defaultdict(set)
    for one, other in pairs:
        if groups.of(one) not in anchored and groups.of(other) in anchored:
            candidates[groups.of(one)].add(groups.of(other))
    ordered = sorted(candidates, key=groups.order.__getitem__)
    joined = [groups.union(id, *candidates[id]) for id in ordered if len(candidates[id]) == 1]
    return any(joined)
