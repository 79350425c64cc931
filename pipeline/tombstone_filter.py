"""Checks records against the tombstones before they are stored."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from claude_memory.pipeline.resolve.detached import detach, is_detached
from claude_memory.projects.identity import tombstone_ids
from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import TombstoneKind
from claude_memory.store import projects, provenance, tombstones
from claude_memory.store.connection import Db


class ProjectPurges:
    """Until when each project is purged. A purge does not reach what a merge brought in."""

    def __init__(self, db: Db, stones: Mapping[str, Millis]) -> None:
        self._db = db
        self._own: dict[int, Millis] = {}
        self.by_holder: dict[int, list[Millis]] = {}
        """For each project, its own time and those of the projects that were merged into it."""
        for project in projects.load(db).values() if stones else ():
            until = self._own[project.id] = max(
                stones.get(id, -1) for id in tombstone_ids(project.place)
            )
            self.by_holder.setdefault(project.merged_into or project.id, []).append(until)

    def until(self, project_id: int, origin_key: str) -> Millis:
        is_joined = len(self.by_holder.get(project_id, ())) > 1
        origin = provenance.origin_of(self._db, origin_key, project_id) if is_joined else project_id
        if origin is None:  # It may have arisen in any of them.
            return min(self.by_holder.get(project_id, [-1]))
        return self._own.get(origin, -1)


class TombstoneFilter:
    """The tombstones of some messages and claims, and those of all sessions and projects."""

    def __init__(self, db: Db, ids: Iterable[str]) -> None:
        kinds = tombstones.among(db, ids)
        self.purged = {
            id for id, kind in kinds if kind in (TombstoneKind.MESSAGE, TombstoneKind.CLAIM)
        }
        self.aged = {id for id, kind in kinds if kind is TombstoneKind.AGED}
        self._db = db

    @cached_property
    def _until(self) -> dict[str, Millis]:
        return tombstones.of_scopes(self._db)

    @cached_property
    def _projects(self) -> ProjectPurges:
        """It goes through every project, which most callers do not need."""
        return ProjectPurges(self._db, self._until)

    def __bool__(self) -> bool:
        return bool(self.purged or self.aged or self._until)

    def covers(self, record: Message | Claim) -> bool:
        """Whether this was said in a purged project or session, before the purge."""
        at = record.at if isinstance(record, Message) else record.said_at
        project_until = self._projects.until(record.project_id, provenance.key_of(record))
        if isinstance(record, Claim) and is_detached(record):
            return at <= project_until  # It outlives the session that it quoted.
        return at <= max(project_until, self._until.get(record.session_id or "", -1))


def surviving_corrections(db: Db, purged: Iterable[Claim]) -> list[Claim]:
    """The corrections among these purged claims, detached, but for a purged fact or project."""
    if not (detached := list(filter(None, map(detach, purged)))):
        return []
    erased = TombstoneFilter(db, (claim.id for claim in detached))
    return [c for c in detached if c.id not in erased.purged and not erased.covers(c)]
