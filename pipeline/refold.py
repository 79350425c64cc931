"""The resolve stage: recomputes the facts of the folds whose claims have changed.

Only the unit of work calls the functions that write.
"""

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
_RULES = "resolver rules"


def refold(db: Db, folds: Iterable[Fold], settings: Settings, now: Millis) -> bool:
    """Derive the facts of these folds, and say if any changed. A bug costs only its claim."""

    def to_facts(found: Sequence[Claim]) -> Sequence[Fact]:
        return resolve(found, settings.predicates, settings.retention, now)

    before, writes = unresolved(db), db.total_changes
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
    return db.total_changes > writes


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


def postponed(db: Db) -> set[Fold]:
    """The folds whose facts lag behind their claims."""
    return {Fold(*fold) for fold in state.get(db, state.POSTPONED_FOLDS, [])}


def set_postponed(db: Db, folds: set[Fold]) -> None:
    if folds:
        state.put(db, state.POSTPONED_FOLDS, sorted(map(tuple, folds)))
    else:
        state.remove(db, state.POSTPONED_FOLDS)


def adopt_rules(db: Db, settings: Settings) -> bool:
    """Store the version and settings that facts depend on. True if they differ from the last."""
    rules = derive_id(__version__, sorted(settings.predicates.items()), settings.retention)
    if changed := bool(state.get(db, _RULES) != rules):
        state.put(db, _RULES, rules)
    return changed
