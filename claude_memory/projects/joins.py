"""Joins and splits stored projects: records the user's links, and moves records to match."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

from claude_memory.projects.grouping import find_holders
from claude_memory.records.clues import Clue
from claude_memory.records.projects import Link, Project
from claude_memory.records.times import Millis
from claude_memory.store import clues, links, projects, provenance, record_kinds, state
from claude_memory.store.connection import Db
from claude_memory.store.moves import Move


def regroup(db: Db) -> set[int]:
    """Bring the joins up to date with the clues and links. Returns the holders that changed.

    Call it through `UnitOfWork.regroup_projects`, which derives their facts again.
    """
    if not state.get(db, state.JOINS_OUTDATED):
        return set()
    state.remove(db, state.JOINS_OUTDATED)
    known = projects.load(db)
    moved = defaultdict(list)
    for id, holder in find_holders(known, clues.relevant(db), links.load(db)).items():
        if holder != known[id].holder:
            moved[known[id].holder, holder].append(id)
    for source in {source for source, _ in moved}:
        provenance.add_all_of(db, source)
    for (source, target), parts in moved.items():
        record_kinds.move_records(db, Move(source, target, parts))
    return {id for ends in moved for id in ends}


def likely_holder(db: Db, project: Project, shown: Iterable[Clue] = ()) -> Project:
    """The project that would hold this one, which need not be stored, if it showed these clues."""
    known = projects.load(db) | {project.id: project}
    all_clues = clues.relevant(db) + [clue.of(project.id) for clue in shown]
    holders = find_holders(known, all_clues, links.load(db))
    others = [known[id] for id in known if holders[id] == holders[project.id] and id != project.id]
    if holders[project.id] == project.id and others:  # They are not in it yet.
        return known[others[0].holder]
    return known[known[holders[project.id]].holder]


def record_merge(db: Db, source: int, target: int, now: Millis) -> None:
    """Link two holders, and lift the splits between their parts."""
    known, held = projects.load(db), links.load(db)
    at = _after(held, now)
    pairs = [ends for link in held for ends in permutations((link.source, link.target))]
    between = [(a, b) for a, b in pairs if (known[a].holder, known[b].holder) == (source, target)]
    lifted = [Link(a, b, True, at) for a, b in between]
    links.add(db, [*lifted, Link(source, target, True, at + 1)])


def record_split(db: Db, id: int, now: Millis) -> None:
    """Set a project apart from its group. What was joined only through it leaves with it."""
    known, held = projects.load(db), links.load(db)
    at, holder = _after(held, now), known[id].holder
    group = [project for project in known.values() if project.holder == holder]
    leaving = _with_clones(known[id], group)
    others = [project.id for project in group if project.id not in leaving]
    if holder not in leaving:
        cuts = [Link(one, holder, False, at) for one in leaving]
        holders = find_holders(known, clues.relevant(db), [*held, *cuts])
        gone_to = {holders[one] for one in leaving}
        others = [other for other in others if holders[other] not in gone_to]
        # Evidence that now fits both sides joins neither, so these are kept where they were.
        stranded = {holders[other] for other in others} - {holders[holder]}
        links.add(db, [Link(other, holder, True, 0) for other in stranded])
    links.add(db, [Link(one, other, False, at) for one in leaving for other in others])


def _with_clones(project: Project, group: Sequence[Project]) -> list[int]:
    """In a group of several repositories, a split parts those, and not one's clones."""
    origin = project.place.origin
    if origin and any(other.place.origin not in (None, origin) for other in group):
        return [other.id for other in group if other.place.origin == origin]
    return [project.id]


def _after(held: Iterable[Link], now: Millis) -> Millis:
    """A new link must outrank the others, also one from a machine whose clock is ahead."""
    return max([now, *(link.at + 1 for link in held)])
