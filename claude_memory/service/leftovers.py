"""Finds the snapshot files that still state erased facts after a refresh.

A refresh leaves a file alone if its markers are damaged or gone, if it cannot be written, if its
project has moved, or if it is a copy in another checkout.
"""

from collections.abc import Sequence
from typing import NamedTuple

from claude_memory.files.disk import read_text
from claude_memory.files.folder_access import FolderAccessError, in_folder
from claude_memory.instructions.snapshot_files import Publication, snapshot_files
from claude_memory.instructions.snapshot_text import inert, stated_in
from claude_memory.projects.locate import is_gone
from claude_memory.records.claims import Claim
from claude_memory.records.facts import Status
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.text import storable
from claude_memory.service.context import Memory
from claude_memory.service.publish import published_snapshots
from claude_memory.store import facts, maintenance, projects
from claude_memory.store.connection import Db


class Leftovers(NamedTuple):
    """What the person must be told about snapshots, a sentence for each file."""

    problems: list[str]
    """Files that hold erased text, or cannot be read."""
    missing: list[str]
    """Files whose folder is gone. It may have been deleted, so this is no failure."""


async def find_leftovers(memory: Memory, erased: Sequence[Claim]) -> Leftovers:
    """Look in every checkout that may have a snapshot of these claims."""
    found = Leftovers([], [])
    if not erased:
        return found
    database = memory.database
    published = await database.read(published_snapshots)
    project_ids = {claim.project_id for claim in erased}
    texts = {inert(claim.statement.text) for claim in erased}
    homes = await database.read(maintenance.folders_of, project_ids)
    for root in published:
        try:
            place = await memory.locator.place_of(root)
        except FolderAccessError as error:
            found.problems.append(_unchecked(error))
            continue
        if project := await memory.locator.project_of(root, place):
            is_local = any(publication.mode == "local" for publication in published[root])
            if project.id in project_ids or (is_local and GLOBAL in project_ids):
                homes[root] = project.id
    gone = {id: texts - await database.read(_standing, id) for id in set(homes.values())}
    for root, id in sorted(homes.items()):
        if gone[id]:
            try:
                await in_folder(root, _inspect, root, published.get(root, []), gone[id], found)
            except FolderAccessError as error:
                found.problems.append(_unchecked(error))
    return found


def _unchecked(error: FolderAccessError) -> str:
    return f"a snapshot may still hold the text: {error}"


def _standing(db: Db, project_id: int) -> set[str]:
    """The texts that a snapshot of the project may rightly state."""
    view = View(projects.load(db).get(project_id))
    standing = facts.visible(db, view, [Status.ACTIVE, Status.DISPUTED])
    return {inert(fact.statement.text) for fact in standing}


def _inspect(root: str, published: list[Publication], texts: set[str], found: Leftovers) -> None:
    if is_gone(root):
        found.missing.extend(
            f"the snapshot {root}/{publication.path}, whose folder is gone: if it was moved, "
            "run `claude-memory publish` there"
            for publication in published
        )
        return
    own = {f"{root}/{publication.path}" for publication in published}
    for path in snapshot_files(root):
        try:
            if texts & stated_in(read_text(path)):
                found.problems.append(f"{storable(path)} still holds the text: delete it by hand")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if path in own:
                found.problems.append(f"{path} may still hold the text: {error.strerror}")
