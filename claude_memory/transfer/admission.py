"""What an import may not bring in: the excluded, the paused, the purged, and what quotes them."""

from collections.abc import Callable, Sequence

from claude_memory.pipeline.redact.records import redact_claim, redact_message
from claude_memory.pipeline.redact.tool_paths import stored_is_excluded
from claude_memory.pipeline.tombstone_filter import TombstoneFilter, surviving_corrections
from claude_memory.records.claims import Act, Claim, Origin
from claude_memory.records.messages import Message
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.store import projects
from claude_memory.store.connection import Db
from claude_memory.transfer.project_matching import EXCLUDED
from claude_memory.transfer.report import ImportReport, SkipReason


class ImportFilter:
    """Decides which records of one import may be stored, and counts those that it refuses.

    Ask about messages before their claims, and about statements before their corrections.
    """

    def __init__(
        self,
        db: Db,
        is_excluded: Callable[[str], bool],
        pauses: Sequence[Pause],
        report: ImportReport,
    ) -> None:
        self.incomplete_sessions: set[str] = set()
        """The sessions of refused messages. Their titles may have been made from that text."""
        self.purged_sessions: set[str] = set()
        """The sessions of messages that were refused because they are purged."""
        self._db = db
        self._is_excluded = is_excluded
        self._pauses = pauses
        self._report = report
        self._refused: dict[str, SkipReason] = {}
        self._roots: dict[int, str] = {}

    def messages(self, batch: Sequence[Message]) -> list[Message]:
        """The messages that may be kept, redacted."""
        ids = [message.id for message in batch]
        erased = TombstoneFilter(self._db, ids)
        admitted = []
        for message in map(redact_message, batch):
            if why := self._against_message(message, erased):
                self._refused[message.id] = why
                self.incomplete_sessions.add(message.session_id)
                if why is SkipReason.PURGED:
                    self.purged_sessions.add(message.session_id)
            elif message.id in erased.aged:  # Its facts outlive it.
                why = SkipReason.AGED
            else:
                admitted.append(message)
                continue
            self._report.skipped[why] += 1
        return admitted

    def claims(self, batch: Sequence[Claim]) -> list[Claim]:
        """The claims that may be kept, redacted. A correction of purged text comes detached."""
        erased = TombstoneFilter(self._db, (id for c in batch for id in (c.id, c.message_id) if id))
        admitted, purged = [], []
        for claim in batch:
            if why := self._against_claim(claim, erased):
                self._report.skipped[why] += 1
                if why is SkipReason.PURGED:
                    purged.append(redact_claim(claim))
                if claim.act is Act.STATE and not claim.message_id:
                    self._refused[_evidence(claim)] = why
            else:
                admitted.append(redact_claim(claim))
        return admitted + surviving_corrections(self._db, purged)

    def has_refused(self, message_id: str) -> bool:
        return message_id in self._refused

    def _against_message(self, m: Message, erased: TombstoneFilter) -> SkipReason | None:
        if m.project_id == EXCLUDED or self._names_excluded(m):
            return SkipReason.EXCLUDED
        if m.id in erased.purged or erased.covers(m):
            return SkipReason.PURGED
        if m.retells_session and m.session_id in self.purged_sessions:
            return SkipReason.PURGED
        if self._paused(m.at):
            return SkipReason.PAUSED
        return None if m.text.strip() else SkipReason.EMPTY

    def _names_excluded(self, m: Message) -> bool:
        if not (m.tool or m.work):
            return False
        if m.project_id not in self._roots:
            self._roots = {id: project.root for id, project in projects.load(self._db).items()}
        return stored_is_excluded(m, self._roots.get(m.project_id, ""), self._is_excluded)

    def _against_claim(self, c: Claim, erased: TombstoneFilter) -> SkipReason | None:
        if c.project_id == EXCLUDED:
            return SkipReason.EXCLUDED
        named = c.id in erased.purged or c.message_id in erased.purged
        if named or erased.covers(c):
            return SkipReason.PURGED
        is_distilled = c.act is Act.STATE and (not c.action or c.origin is Origin.MODEL)
        if c.message_id and is_distilled and self._paused(c.said_at):
            return SkipReason.PAUSED
        quotes_another = c.message_id or c.act is not Act.STATE
        return self._refused.get(_evidence(c)) if quotes_another else None

    def _paused(self, at: Millis) -> bool:
        return any(pause.covers(at) for pause in self._pauses)


def _evidence(claim: Claim) -> str:
    """What a correction points at: a message, or with none a quote in a project."""
    return claim.message_id or f"{claim.project_id} {claim.statement.quote}"
