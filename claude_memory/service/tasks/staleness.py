"""The step of the sweep that marks facts as possibly outdated, one project at a time."""

from collections.abc import AsyncIterator, Sequence

from claude_memory.errors import UserError
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import Act
from claude_memory.records.facts import Fact, Status
from claude_memory.records.ids import derive_id
from claude_memory.records.projects import Project
from claude_memory.records.times import DAY, Millis, to_iso
from claude_memory.service.context import Memory
from claude_memory.service.publish import refresh_snapshots_briefly
from claude_memory.staleness.mentions import MentionFinder
from claude_memory.staleness.removals import Branch, ThingKind, default_branch, removals
from claude_memory.store import claims, facts, projects, state
from claude_memory.store.connection import Db

UNNOTICED_FOR = 7 * DAY
"""A removal this long before a fact was first said may not have been known to its speaker."""


async def mark_outdated_facts(memory: Memory, only: int | None) -> AsyncIterator[None]:
    """Yields after each project that had to be checked."""
    is_excluded = exclusion(memory.settings.capture.exclude)
    counts = await memory.database.read(facts.count_by_project)
    for project in (await memory.database.read(projects.load)).values():
        is_wanted = project.id in counts and only in (None, project.id) and project.place.git_dir
        if not is_wanted or is_excluded(project.root):
            continue
        key = f"staleness of {project.id}"
        try:
            if await _check(memory, project, key):
                yield
            memory.problems.clear(key)
        except UserError as error:
            memory.problems.report(key, f"facts were not checked against the repository: {error}")


async def _check(memory: Memory, project: Project, key: str) -> bool:
    """Returns False at once if neither the branch nor the facts have changed."""
    root, database = project.root, memory.database
    if (branch := await in_folder(root, default_branch, root)) is None:
        return False
    active, approved = await database.read(_active_facts, project.id)
    if not active or await database.read(state.get, key) == _digest(branch, active):
        return False
    reasons = await in_folder(
        root, _reasons, root, branch, active, approved, timeout=LONG_TIMEOUT_SECONDS
    )

    def save(db: Db) -> None:
        facts.mark_outdated(db, zip(active, reasons, strict=True))
        state.put(db, key, _digest(branch, active, reasons))

    await database.write(save)
    if reasons != [fact.outdated for fact in active]:
        await refresh_snapshots_briefly(memory)
    return True


def _active_facts(db: Db, project_id: int) -> tuple[list[Fact], dict[str, Millis]]:
    """With the time of each claim that approved one."""
    active = facts.of_project(db, project_id, Status.ACTIVE)
    own = claims.by_ids(db, (id for fact in active for id in fact.claim_ids[1:]))
    return active, {claim.id: claim.said_at for claim in own if claim.act is Act.APPROVE}


def _reasons(
    root: str, branch: Branch, active: Sequence[Fact], approved: dict[str, Millis]
) -> list[str]:
    """Why each fact may be outdated, or "". A removal that a person has since seen is no reason."""
    removed = removals(root, branch, min(fact.valid_from for fact in active) - UNNOTICED_FOR)
    finder = MentionFinder(removed)

    def reason(fact: Fact) -> str:
        since = max(fact.valid_from - UNNOTICED_FOR, *(approved.get(i, 0) for i in fact.claim_ids))
        for thing in finder.relied_on(fact.statement):
            if (at := removed.gone[thing]) > since:
                kind = "" if thing.kind is ThingKind.PATH else f"the {thing.kind} "
                return f"{kind}{thing.name} was removed from {branch.name} on {to_iso(at)[:10]}"
        return ""

    return list(map(reason, active))


def _digest(branch: Branch, active: Sequence[Fact], reasons: Sequence[str] = ()) -> str:
    marks = reasons or [fact.outdated for fact in active]
    return derive_id(branch, [fact.claim_ids for fact in active], marks)
