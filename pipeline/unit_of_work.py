"""The unit of work: the one way to change the records that facts are derived from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Concatenate, ParamSpec, Self, TypeVar

from claude_memory.pipeline import index, refold
from claude_memory.pipeline.refold import FoldChange
from claude_memory.projects import joins
from claude_memory.records import times
from claude_memory.records.claims import Act, Claim
from claude_memory.records.messages import Message, Rewind
from claude_memory.records.times import Millis
from claude_memory.settings import Settings
from claude_memory.store import change_log, claims, future_times, llm_queue, state
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db
from claude_memory.store.tokenize import NO_WORDS, Words

P = ParamSpec("P")
T = TypeVar("T")


class UnitOfWork:
    """Collects the changes of one transaction, and derives the facts from them at its end.

    Use it in a `with` block inside a transaction. Operations get one from `service.commit`, which
    also refreshes snapshots and scrubs the files. It guarantees that:

    - a message or claim that a tombstone names is not stored;
    - when the block ends, each changed fold has been resolved under the current settings, or is
      noted in the database as postponed;
    - each record that was added or rewritten has a number in the change log;
    - erased text is noted in the database as unscrubbed.

    An error or a crash before the commit leaves nothing. After the commit all of the above is
    there together. Only files can lag: snapshots until their next refresh, and
    erased text until the next scrub. The service's idle task does both.
    """

    def __init__(self, db: Db, settings: Settings, now: Millis) -> None:
        self.db = db
        self.settings = settings
        self.now = now
        self.pending: defaultdict[Fold, FoldChange] = defaultdict(FoldChange)
        """The folds that this unit has yet to resolve."""
        self.facts_changed = False
        self.erased_claims: list[Claim] = []
        """Those whose text must also leave the snapshots."""
        self._postponed: set[Fold] = set()
        self._imported_after: int | None = None

    def __enter__(self) -> Self:
        if refold.adopt_rules(self.db, self.settings):
            self.invalidate(claims.all_folds(self.db))
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._resolve()
            if self._imported_after is not None:
                change_log.mark_imported(self.db, self._imported_after)

    def add_messages(self, arrivals: Sequence[Message], words: Words = NO_WORDS) -> list[Message]:
        """Store and index those that are new and not erased, and return them."""
        new, folds = index.store_messages(self.db, arrivals, words)
        self.invalidate(folds)
        return new

    def add_claims(self, new: Sequence[Claim], *, postpone: bool = False) -> None:
        """Store those that are new and not purged.

        With `postpone`, their facts wait for a unit that calls `catch_up` or changes the same
        fold. Resolving after each batch of a backfill would take quadratic time.
        """
        for claim in index.store_claims(self.db, new):
            if claim.act is Act.UNDO:
                self.invalidate(map(claims.fold_of, claims.of_action(self.db, claim.action)))
            elif postpone:
                self._postponed.add(claims.fold_of(claim))
            else:
                self.pending[claims.fold_of(claim)].added.append(claim)

    def mark_read(self, turn_ids: Sequence[str]) -> None:
        """Note that a model has read these turns, which replaces the rules' claims from them."""
        self.invalidate(map(claims.fold_of, llm_queue.claims_by_rules(self.db, turn_ids)))
        llm_queue.mark_done(self.db, turn_ids, replaces_rules=True)

    def remove_claims(self, old: Sequence[Claim]) -> None:
        self.invalidate(claims.remove(self.db, old))

    def overwrite_claims(self, changes: Sequence[tuple[Claim, Claim]]) -> None:
        """Replace each old claim with its new form. The facts are postponed."""
        self._postponed |= claims.remove(self.db, [old for old, _ in changes])
        self._postponed.update(map(claims.fold_of, claims.add(self.db, [c for _, c in changes])))

    def add_rewinds(
        self, rewinds: Sequence[Rewind], redated: dict[Millis, Millis] | None = None
    ) -> None:
        """Store rewinds. `redated` has a new time for each that lies in the future."""
        self.invalidate(index.store_rewinds(self.db, rewinds, redated))

    def keep_out(self, message_ids: Sequence[str]) -> None:
        """Keep every copy of these messages out of the store, since they were said in a pause."""
        self.invalidate(index.keep_out(self.db, message_ids))

    def merge_projects(self, source: int, target: int) -> None:
        joins.record_merge(self.db, source, target, self.now)
        self.regroup_projects()

    def split_project(self, project_id: int) -> None:
        joins.record_split(self.db, project_id, self.now)
        self.regroup_projects()

    def regroup_projects(self, *, postpone: bool = False) -> None:
        """Join and split projects as their clues and links now say. See `add_claims`."""
        note = self._postponed.update if postpone else self.invalidate
        for project_id in joins.regroup(self.db):
            note(claims.all_folds(self.db, project_id))

    def redate_future(self, now: Millis, tolerance: Millis = 0) -> None:
        """Move the stored times that lie more than `tolerance` after `now` into the past."""
        self.invalidate(future_times.redate_future(self.db, now, tolerance))

    def mark_erased(self, erased: Iterable[Claim] = ()) -> None:
        """Note that text was deleted, and must be scrubbed from the files after the commit."""
        state.put(self.db, state.UNSCRUBBED, True)
        state.remove(self.db, state.LAST_ASK)
        self.erased_claims += erased

    def mark_imported(self) -> None:
        """Log what this unit writes from now on as another machine's, which sync leaves out."""
        self._imported_after = change_log.last_seq(self.db)

    def invalidate(self, folds: Iterable[Fold]) -> None:
        """Have these folds resolved from all their claims, as when a fact is due to expire."""
        for fold in folds:
            self.pending[fold].only_added = False

    def catch_up(self) -> None:
        """Also resolve the folds that have been postponed so far, by this unit or earlier ones."""
        self.regroup_projects()
        self.invalidate(refold.postponed(self.db) | self._postponed)

    def read(
        self, query: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a query that must see the facts that this unit's changes give."""
        self._resolve()
        return query(self.db, *args, **kwargs)

    def pause_for(self, others: Callable[[], None]) -> None:
        """Leave the store as the block's end would, run `others`, which may commit, and go on."""
        assert self._imported_after is None, "others' changes would be marked as imported"
        self._resolve()
        others()
        self.__enter__()

    def _resolve(self) -> None:
        db = self.db
        waiting = refold.postponed(db)
        lagging = waiting | self._postponed
        self.invalidate(lagging & self.pending.keys())
        if (left := lagging - self.pending.keys()) != waiting:
            refold.set_postponed(db, left)
        if self.pending:
            self.facts_changed |= refold.refold(db, self.pending, self.settings, self.now)
        self.pending.clear()
        self._postponed.clear()


def in_unit(db: Db, settings: Settings, change: Callable[[UnitOfWork], T]) -> T:
    """Run `change` in a unit of work that is dated now. Pass this to `Database.write`."""
    with UnitOfWork(db, settings, times.now()) as work:
        return change(work)
