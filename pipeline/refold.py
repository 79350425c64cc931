"""The resolve stage: recomputes the facts of the folds whose claims have changed."""

from collections.abc import Callable, Iterable, Sequence

from claude_memory import __version__
from claude_memory.log import describe_bug
from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.records.claims import Claim
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.settings import Settings
from claude_memory.store import (
    claims,
    facts,
    state,
)
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db

_UNRESOLVED = "unresolved folds"


def refold(db: Db, folds: Iterable[Fold], settings: Settings, now: Millis) -> None:
    """Bring the facts of these folds in line with their claims. A bug costs only its claim."""

    def to_facts(found: Sequence[Claim]) -> Sequence[Fact]:
        return resolve(found, settings.predicates, settings.retention, now)

    before = unresolved(db)
    causes = dict(before)
    for fold in sorted(folds):
        found = list(claims.of_fold(db, fold))
        try:
            resolved = to_facts(found)
            causes.pop(fold, None)
        except Exception as error:
            resolved = to_facts(_resolvable(to_facts, [], found))
            causes[fold] = describe_bug(error)
        facts.replace_fold(db, fold, resolved)
    if causes != before:
        state.put(db, _UNRESOLVED, [(tuple(fold), cause) for fold, cause in causes.items()])


def unresolved(db: Db) -> dict[Fold, str]:
    """The folds whose facts leave out a claim that the resolver failed on, each with the cause."""
    return {Fold(*fold): cause for fold, cause in state.get(db, _UNRESOLVED, [])}


def _resolvable(
    to_facts: Callable[[Sequence[Claim]], object], kept: list[Claim], more: list[Claim]
) -> list[Claim]:
    """`kept`, with those of `more` that resolve along with it. They are found by bisection."""
    try:
        to_facts(kept + more)
    except Exception:
        if not (half := len(more) // 2):
            return kept
        return _resolvable(to_facts, _resolvable(to_facts, kept, more[:half]), more[half:])
    return kept + more


def postpone(db: Db, folds: set[Fold]) -> None:
    """Leave these for `refold_postponed`. Refolding each batch of a backfill would be quadratic."""
    if not folds <= (waiting := postponed(db)):
        state.put(db, state.POSTPONED_FOLDS, sorted(map(tuple, waiting | folds)))


def postponed(db: Db) -> set[Fold]:
    return {Fold(*fold) for fold in state.get(db, state.POSTPONED_FOLDS, [])}


def refold_postponed(db: Db, settings: Settings, now: Millis) -> None:
    refold(db, postponed(db), settings, now)
    state.remove(db, state.POSTPONED_FOLDS)


def refold_if_rules_changed(db: Db, settings: Settings, now: Millis) -> None:
    """Facts also follow from the settings and from this version's resolver."""
    rules = derive_id(__version__, sorted(settings.predicates.items()), settings.retention)
    if state.get(db, "resolver rules") != rules:
        refold(db, claims.all_folds(db), settings, now)
        state.put(db, "resolver rules", rules)
