"""The last stages, resolve and index. Each function runs inside its caller's one transaction."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from claude_memory import __version__
from claude_memory.log import describe_bug
from claude_memory.pipeline.erased import Erasures
from claude_memory.pipeline.resolve.fold import resolve
from claude_memory.records.claims import Claim, Origin
from claude_memory.records.evidence import Erased, Message, Rewind, Tombstone
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.times import Millis
from claude_memory.settings import Settings
from claude_memory.store import (
    claims,
    cursors,
    facts,
    marks,
    messages,
    origins,
    projects,
    redating,
    tombstones,
)
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db

R = TypeVar("R", Message, Claim)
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
        marks.put(db, _UNRESOLVED, [(tuple(fold), cause) for fold, cause in causes.items()])


def unresolved(db: Db) -> dict[Fold, str]:
    """The folds whose facts leave out a claim that the resolver failed on, each with the cause."""
    return {Fold(*fold): cause for fold, cause in marks.get(db, _UNRESOLVED, [])}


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
        marks.put(db, marks.POSTPONED_FOLDS, sorted(map(tuple, waiting | folds)))


def postponed(db: Db) -> set[Fold]:
    return {Fold(*fold) for fold in marks.get(db, marks.POSTPONED_FOLDS, [])}


def refold_postponed(db: Db, settings: Settings, now: Millis) -> None:
    refold(db, postponed(db), settings, now)
    marks.remove(db, marks.POSTPONED_FOLDS)


def refold_if_rules_changed(db: Db, settings: Settings, now: Millis) -> None:
    """Facts also follow from the settings and from this version's resolver."""
    rules = derive_id(__version__, sorted(settings.predicates.items()), settings.retention)
    if marks.get(db, "resolver rules") != rules:
        refold(db, claims.all_folds(db), settings, now)
        marks.put(db, "resolver rules", rules)


def record_claims(db: Db, new: Sequence[Claim], settings: Settings, now: Millis) -> None:
    refold(db, store_claims(db, new), settings, now)


def store_claims(db: Db, new: Sequence[Claim]) -> set[Fold]:
    """Add claims, but for those that were purged. Returns the folds to `refold`."""
    if not new:
        return set()
    named = [id for claim in new for id in (claim.id, claim.message_id) if id]
    purged = Erasures(db, named).purged
    kept = [c for c in new if c.id not in purged and c.message_id not in purged]
    return claims.add(db, _past_merges(db, kept))


def store_messages(db: Db, arrivals: Sequence[Message]) -> tuple[list[Message], set[Fold]]:
    """Add the messages that are new and not erased. Returns them, and the folds to `refold`.

    Of two copies of a message the original wins, so the order of reading does not matter.
    """
    best: dict[str, Message] = {}
    for message in _not_erased(db, arrivals):
        held = best.get(message.id)
        if held is None or (message.replayed, message.at) < (held.replayed, held.at):
            best[message.id] = message
    displaced = []
    for id, stored in messages.precedence(db, best).items():
        original = best[id]
        if (original.replayed, original.at) < stored and not original.time_guessed:
            displaced.append(id)
        else:
            del best[id]
    folds: set[Fold] = set()
    if displaced:
        messages.delete(db, displaced)
        folds = claims.remove(db, distilled_locally(claims.of_messages(db, displaced)))
    new = _past_merges(db, list(best.values()))
    messages.insert(db, new)
    return new, folds


def store_rewinds(
    db: Db, rewinds: Sequence[Rewind], redated: dict[Millis, Millis] | None = None
) -> set[Fold]:
    """`redated` has a new time for each that lies in the future. Returns the folds to `refold`."""
    if not rewinds:
        return set()
    messages.add_rewinds(db, redating.rewinds_as_first_seen(db, rewinds, redated or {}))
    return set(map(claims.fold_of, claims.of_sessions(db, {r.session_id for r in rewinds})))


def withhold_titles(db: Db, session_ids: Iterable[str]) -> None:
    tombstones.add(db, (Tombstone(Erased.TITLE, id, 0) for id in session_ids))


def keep_out(db: Db, message_ids: Sequence[str]) -> set[Fold]:
    """Keep out every copy of what was said in a pause. Returns the folds to `refold`.

    A fork's copy that was read before its original is deleted.
    """
    if not message_ids:
        return set()
    stored = messages.by_ids(db, message_ids)
    unstored = set(message_ids) - {m.id for m in stored if not m.replayed}
    tombstones.add(db, (Tombstone(Erased.AGED, id, 0) for id in unstored))
    if not (copies := {m.id: m.session_id for m in stored if m.replayed}):
        return set()
    withhold_titles(db, copies.values())
    messages.delete(db, copies)
    marks.put(db, marks.UNSCRUBBED, True)
    return claims.remove(db, claims.of_messages(db, copies))


def distilled_locally(found: Iterable[Claim]) -> list[Claim]:
    """Those that distilling their message again would give back. A promoted copy is not one."""
    return [claim for claim in found if claim.origin is Origin.LOCAL and not claim.action]


def _past_merges(db: Db, records: list[R]) -> list[R]:
    """Move those of a merged project to the one that it joined, and note where they arose."""
    merged = projects.merged(db)
    origins.add(db, {(origins.key_of(r), r.project_id) for r in records if r.project_id in merged})
    return [
        replace(r, project_id=merged[r.project_id]) if r.project_id in merged else r
        for r in records
    ]


def _not_erased(db: Db, arrivals: Sequence[Message]) -> Sequence[Message]:
    if not (erased := Erasures(db, (m.id for m in arrivals))):
        return arrivals
    purged = {m.id: m.session_id for m in arrivals if m.id in erased.purged or erased.covers(m)}
    if purged:  # Reading them again has put their traces back into the cursors.
        cursors.forget_sessions(db, set(purged.values()))
    withhold_titles(db, {m.session_id for m in arrivals if m.replayed and m.id in erased.aged})
    return [m for m in arrivals if m.id not in purged and m.id not in erased.aged]
