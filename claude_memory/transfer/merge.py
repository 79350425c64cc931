"""Adds imported evidence to the store by union, inside one unit of work.

Everything that is imported passes through here. Where two copies differ, the choice depends on
the copies alone, so the order of imports does not matter.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from claude_memory.corrections.purge import apply_tombstones
from claude_memory.pipeline import index
from claude_memory.pipeline.rebuild import redistill
from claude_memory.pipeline.redact.entries import redact_title
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.claims import Act, Claim
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause, Tombstone, TombstoneKind
from claude_memory.store import (
    claims,
    facts,
    future_times,
    llm_queue,
    messages,
    projects,
    sessions,
    state,
    tombstones,
)
from claude_memory.store.pauses import all_pauses, put_pause
from claude_memory.transfer.admission import ImportFilter
from claude_memory.transfer.disk_cache import DiskCache
from claude_memory.transfer.project_matching import ProjectMatcher
from claude_memory.transfer.report import ImportReport, SkipReason

T = TypeVar("T")

RECORDS_AT_ONCE = 500
IMPORTED_PAUSES = "imported_pauses"


class Merge:
    """One import in progress, to which an importer adds its records.

    Add tombstones first, then messages, then what rests on messages. Then call `finish`.

    It may give way to other writes between batches of messages. All claims are stored in one
    transaction, so that no fact is ever seen without its corrections.
    """

    def __init__(
        self,
        work: UnitOfWork,
        disk: DiskCache,
        here: str | None,
        tick: Callable[[], None],
        *,
        obeys_pauses: bool = True,
        give_way: Callable[[], None] | None = None,
    ) -> None:
        """`tick` is called between batches, and may raise to call the import off."""
        db, settings, now = work.db, work.settings, work.now
        self.work = work
        is_excluded = exclusion(settings.capture.exclude)
        self.db, self.settings, self.now = db, settings, now
        self.report = ImportReport()
        self.matcher = ProjectMatcher(work, disk, here)
        self._tick = tick
        self._give_way = give_way
        self._corrections: list[Claim] = []
        self._new_claims: set[str] = set()
        # Another machine's pause says nothing about what a third one may keep.
        imported = set(state.get(db, IMPORTED_PAUSES, []))
        pauses = [pause for pause in all_pauses(db) if obeys_pauses and pause.start not in imported]
        self._admission = ImportFilter(db, is_excluded, pauses, self.report)

    def skip(self, why: SkipReason, count: int = 1) -> None:
        self.report.skipped[why] += count

    def add_tombstones(self, stones: Iterable[Tombstone]) -> None:
        for batch in self._batches(stones):
            new = tombstones.new_tombstones(
                self.db, future_times.tombstones_as_first_seen(self.db, batch, self.now)
            )
            # Retention elsewhere removes nothing here.
            held = messages.precedence(self.db, (s.id for s in new if s.kind is TombstoneKind.AGED))
            if wanted := [s for s in new if s.kind is not TombstoneKind.AGED or s.id not in held]:
                doomed = apply_tombstones(self.work, wanted)
                self.report.erased += len(doomed.message_ids) + len(doomed.claims)

    def add_pauses(self, pauses: Iterable[Pause]) -> None:
        """Add ended pauses. One that is dated in the future never stops capture here."""
        imported = state.get(self.db, IMPORTED_PAUSES, [])
        seen = {*imported, *(pause.start for pause in all_pauses(self.db))}
        for pause in pauses:
            if pause.end is None:
                self.skip(SkipReason.OPEN_PAUSE)
            elif pause.start not in seen:
                seen.add(pause.start)
                imported.append(pause.start)
                state.put(self.db, IMPORTED_PAUSES, imported)
                if pause.start <= self.now:
                    put_pause(self.db, Pause(pause.start, min(pause.end, self.now)))

    def add_messages(self, arrivals: Iterable[Message], read: Container[str] = ()) -> None:
        """A model has read those in `read`. Its findings come too, so none is paid for again."""
        for batch in self._batches(arrivals):
            admitted = self._admission.messages(batch)
            new = self.work.add_messages(admitted)
            self.report.messages += len(new)
            self.skip(SkipReason.ALREADY_HELD, len(admitted) - len(new))
            llm_queue.mark_done(self.db, self._not_refused(m.id for m in batch if m.id in read))
            if self._give_way:
                self.work.pause_for(self._give_way)
                self.matcher.forget_holders()

    def replace_rules(self, turn_ids: Iterable[str]) -> None:
        """Have a model's findings in these turns replace the rules' claims from them."""
        self.work.mark_read(self._not_refused(turn_ids))

    def add_titles(self, titles: Iterable[Title]) -> None:
        incomplete = self._admission.incomplete_sessions
        for batch in self._batches(titles):
            whole = [redact_title(t) for t in batch if t.session_id not in incomplete]
            held = sessions.titles_of(self.db, (title.session_id for title in whole))
            longest_last = sorted(whole + held, key=lambda title: (len(title.text), title.text))
            chosen = {title.session_id: title for title in longest_last}
            messages.set_titles(self.db, [title for title in chosen.values() if title not in held])

    def add_rewinds(self, rewinds: Iterable[Rewind]) -> None:
        for batch in self._batches(rewinds):
            self.work.add_rewinds(batch)

    def add_claims(self, arrivals: Iterable[Claim]) -> None:
        self._give_way = None
        for batch in self._batches(arrivals):
            self._corrections += [claim for claim in batch if claim.act is not Act.STATE]
            self._store_claims([claim for claim in batch if claim.act is Act.STATE])

    def finish(self) -> ImportReport:
        self.work.regroup_projects()
        # Corrections go last: only now is it known whether what they quote was kept out.
        for batch in self._batches(self._corrections):
            self._store_claims(batch)
        # "Yes, do that" may have taken its fact from a reply that is purged here.
        redistill(self.work, self._admission.purged_sessions)
        self.work.redate_future(self.now)
        self._tick()
        for fold in list(self.work.pending):
            found = self.work.read(facts.of_fold, fold)
            new = (fact for fact in found if self._new_claims.issuperset(fact.claim_ids))
            self.report.facts.update(fact.status.value for fact in new)
        self._tick()
        self.report.projects = [project.root for project in self.matcher.drop_empty()]
        return self.report

    def _batches(self, records: Iterable[T]) -> Iterator[list[T]]:
        remaining = iter(records)
        while batch := list(islice(remaining, RECORDS_AT_ONCE)):
            self._tick()
            yield batch

    def _not_refused(self, message_ids: Iterable[str]) -> list[str]:
        return [id for id in message_ids if not self._admission.has_refused(id)]

    def _store_claims(self, batch: Sequence[Claim]) -> None:
        merged = projects.merged(self.db)
        moved = [replace(c, project_id=merged.get(c.project_id, c.project_id)) for c in batch]
        arrivals = self._of_originals(self._admission.claims(moved))
        held = {_identity(c): c for c in claims.with_ids(self.db, (c.id for c in arrivals))}
        chosen = dict(held)
        for claim in arrivals:
            chosen[_identity(claim)] = min(
                claim, chosen.get(_identity(claim), claim), key=_seniority
            )
        changed = {key: claim for key, claim in chosen.items() if held.get(key) != claim}
        self.work.remove_claims([held[key] for key in changed if key in held])
        self.work.add_claims(list(changed.values()))
        new = changed.keys() - held.keys()
        self._new_claims.update(id for id, _, _ in new)
        self.skip(SkipReason.ALREADY_HELD, len(arrivals) - len(new))

    def _of_originals(self, batch: Sequence[Claim]) -> list[Claim]:
        """Drop the claims distilled from a fork's copy of a message whose original is stored."""
        distilled = index.distilled_locally(batch)
        stored = messages.by_ids(self.db, (c.message_id for c in distilled if c.message_id))
        sessions = {message.id: message.session_id for message in stored}
        copies = {
            c for c in distilled if sessions.get(c.message_id or "", c.session_id) != c.session_id
        }
        self.skip(SkipReason.ALREADY_HELD, len(copies))
        return [claim for claim in batch if claim not in copies]


def _identity(claim: Claim) -> tuple[str, int, str]:
    return claim.id, claim.project_id, claim.action


def _seniority(claim: Claim) -> tuple[Millis, Millis, str]:
    return claim.learned_at, claim.said_at, repr(claim)
