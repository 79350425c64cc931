"""What the tombstones say of a batch that is about to be stored."""

from collections.abc import Iterable

from claude_memory.pipeline.identity import tombstone_ids
from claude_memory.records.evidence import Erased
from claude_memory.records.times import Millis
from claude_memory.store import projects, tombstones
from claude_memory.store.connection import Db


class Erasures:
    def __init__(self, db: Db, ids: Iterable[str]) -> None:
        kinds = tombstones.among(db, ids)
        self.purged = {id for id, kind in kinds if kind in (Erased.MESSAGE, Erased.CLAIM)}
        self.aged = {id for id, kind in kinds if kind is Erased.AGED}
        self._until = tombstones.of_scopes(db)
        self._project_until = {
            project.id: max(self._until.get(id, -1) for id in tombstone_ids(project.place))
            for project in (projects.load(db).values() if self._until else ())
        }

    def __bool__(self) -> bool:
        return bool(self.purged or self.aged or self._until)

    def covers(self, project_id: int, session_id: str | None, at: Millis) -> bool:
        """Whether this was said in a purged project or session, before the purge."""
        session_until = self._until.get(session_id or "", -1)
        return at <= max(self._project_until.get(project_id, -1), session_until)
