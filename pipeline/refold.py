"""The resolve stage: recomputes the facts of the folds whose claims have changed.

Only the unit of work calls the functions that write.
"""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_memory import __version__
from claude_memory.log import Event, describe_bug, log
from claude_memory.pipeline import kept_folds
from claude_memory.pipeline.resolve.fold import FoldState, OutOfOrderError
from claude_memory.records.claims import Claim
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.settings import Settings
from claude_memory.store import claims, facts, state
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db

_UNRESOLVED = "unresolved folds"
_RULES = "resolver rules"


@dataclass(slots=True)
class FoldChange:
    """How the claims of one fold have changed since its facts were derived."""

    added: list[Claim] = field(default_factory=list)
    only_added: bool = True
    """False after anything else: a removal, an undo, a rewind, a merge, a new date or rule."""


class _Outcome(NamedTuple):
    """What folding gave for one fold."""

    facts: Sequence[Fact]
    among: Collection[str] | None = None
    """The ids of the stored facts that these replace. None for all."""
    folded: FoldState | None = None
    bug: str | None = None


def refold(db: Db, changes: Mapping[Fold, FoldChange], settings: Settings, now: Millis) -> bool:
    """Derive the facts of these folds, and say if any changed. A bug costs only its claim."""
    before, changed = unresolved(db), False
    causes = {fold: cause for fold, cause in before.items() if fold not in changes}
    for fold, change in sorted(changes.items()):
        outcome = _extended(db, fold, change, now) or _whole(db, fold, settings, now)
        changed |= facts.replace_fold(db, fold, outcome.facts, outcome.among)
        if outcome.folded:
            kept_folds.keep(db, fold, outcome.folded)
        if outcome.bug:
            causes[fold] = outcome.bug
    if causes != before:
        state.put(db, _UNRESOLVED, [(tuple(fold), cause) for fold, cause in causes.items()])
    if changed:
        state.put(db, state.FACTS_REVISION, state.get(db, state.FACTS_REVISION, 0) + 1)
    return changed or causes != before


def _extended(db: Db, fold: Fold, change: FoldChange, now: Millis) -> _Outcome | None:
    """Apply the added claims to the fold's kept state, if it has one and they are in order."""
    folded = kept_folds.take(db, fold)
    if folded is None or not change.only_added:
        return None
    new = claims.brought_by(db, fold, change.added)
    try:
        folded.extend(new)
        changed = folded.changed_facts(now)
    except OutOfOrderError:
        return None
    except Exception as error:  # A bug. If it lies in a claim, `_whole` leaves that one out.
        log(Event.OPERATION_FAILED, logging.ERROR, name="refold", cause=describe_bug(error))
        return None
    return _Outcome(list(filter(None, changed.values())), changed, folded)


def _whole(db: Db, fold: Fold, settings: Settings, now: Millis) -> _Outcome:
    def outcome_of(found: Sequence[Claim]) -> _Outcome:
        folded = FoldState(settings.predicates, settings.retention)
        folded.extend(found)
        return _Outcome(list(filter(None, folded.changed_facts(now).values())), None, folded)

    found = claims.of_fold(db, fold)
    try:
        return outcome_of(found)
    except Exception as error:
        rest = outcome_of(_resolvable(outcome_of, [], found))
        return _Outcome(rest.facts, bug=describe_bug(error))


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
