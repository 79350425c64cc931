"""Moves stored times that lie in the future back into the past.

They come from an import, from an earlier release, or from this machine's clock before it was put
right. Left alone, such a claim outranks every correction, and such a tombstone stops capture.
"""

from collections import defaultdict
from collections.abc import Iterable

from claude_memory.records.messages import Rewind
from claude_memory.records.times import Millis, from_iso, in_order_before
from claude_memory.records.tombstones import Tombstone
from claude_memory.store import state
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db, transaction

REDATED = "redated"
"""A mark: the time that each future-dated tombstone and rewind was given when first seen."""
MIN_CLOCK = from_iso("2026-01-01")
"""A clock that shows less has not been set yet, and all that is stored would seem to lie ahead."""


def redate_future(db: Db, now: Millis, tolerance: Millis = 0) -> set[Fold]:
    """Redate all that lies over `tolerance` ahead. Returns the folds to `refold`."""
    if now < MIN_CLOCK:
        return set()
    limit = now + tolerance
    _redate_pauses(db, now, limit)
    stones = db.execute(
        "SELECT kind, id, at FROM tombstones WHERE kind IN ('session', 'project') AND at > ?",
        [limit],
    ).fetchall()
    for kind, id, at in stones:
        db.execute("UPDATE tombstones SET at = ? WHERE id = ? AND kind = ?", [now, id, kind])
        _remember(db, {f"{kind} {id} {at}": now})
    folds: set[Fold] = set()
    for session_id, bounds in _future_times(db, now, limit).items():
        folds |= _redate_session(db, session_id, in_order_before(bounds))
    rows = db.execute(
        """UPDATE claims SET learned_at = ?1 WHERE max(said_at, learned_at) > ?2
           RETURNING project_id, family""",
        [now, limit],
    )
    return folds | {Fold(*row) for row in rows}


def redate_on_opening(db: Db, now: Millis) -> None:
    """Outside a transaction. The facts follow with the next capture."""
    with transaction(db):
        if folds := redate_future(db, now):
            waiting = map(tuple, state.get(db, state.POSTPONED_FOLDS, []))
            state.put(db, state.POSTPONED_FOLDS, sorted({*waiting, *map(tuple, folds)}))


def tombstones_as_first_seen(db: Db, stones: Iterable[Tombstone], now: Millis) -> list[Tombstone]:
    """With no time after `now`. A repeated import must not move a purge further forward."""
    given, dated = state.get(db, REDATED, {}), []
    for stone in stones:
        key = f"{stone.kind} {stone.id} {stone.at}"
        if stone.at > now and stone.kind in ("session", "project") and key not in given:
            given[key] = now
            _remember(db, {key: now})
        dated.append(Tombstone(stone.kind, stone.id, given.get(key, min(stone.at, now))))
    return dated


def rewinds_as_first_seen(
    db: Db, rewinds: Iterable[Rewind], redated: dict[Millis, Millis]
) -> list[Rewind]:
    """With their times `redated`. Read again, a rewind must not take back what followed it."""
    given, dated = state.get(db, REDATED, {}), []
    for rewind in rewinds:
        key = _rewind_key(rewind.session_id, rewind.position, rewind.at)
        if rewind.at in redated and key not in given:
            given[key] = redated[rewind.at]
            _remember(db, {key: given[key]})
        dated.append(Rewind(rewind.session_id, rewind.position, given.get(key, rewind.at)))
    return dated


def _future_times(db: Db, now: Millis, limit: Millis) -> dict[str | None, dict[Millis, Millis]]:
    """By session: each time that lies ahead, and by when it is known to have been read."""
    rows = db.execute(
        """SELECT s.id, m.at, ?1 FROM sessions s CROSS JOIN messages m ON m.session = s.key
           WHERE s.ended_at > ?2 AND m.at > ?2
           UNION SELECT session_id, at, ?1 FROM rewinds WHERE at > ?2
           UNION SELECT session_id, said_at, min(learned_at, ?1) FROM claims
           WHERE max(said_at, learned_at) > ?2 AND said_at > ?2""",
        [now, limit],
    )
    bounds: dict[str | None, dict[Millis, Millis]] = defaultdict(dict)
    for session_id, at, read_by in rows:
        bounds[session_id][at] = min(read_by, bounds[session_id].get(at, now))
    return bounds


def _redate_session(db: Db, session_id: str | None, redated: dict[Millis, Millis]) -> set[Fold]:
    changes = [(new, old, session_id) for old, new in redated.items()]
    db.executemany(
        """UPDATE messages SET at = ?, time_guessed = 1
           WHERE at = ? AND session IN (SELECT key FROM sessions WHERE id = ?)""",
        changes,
    )
    db.executemany("UPDATE claims SET said_at = ? WHERE said_at = ? AND session_id IS ?", changes)
    rewinds = db.execute("SELECT position, at FROM rewinds WHERE session_id = ?", [session_id])
    if moved := {_rewind_key(session_id, p, at): redated[at] for p, at in rewinds if at in redated}:
        _remember(db, moved)
        db.executemany(
            "UPDATE OR REPLACE rewinds SET at = ? WHERE at = ? AND session_id = ?", changes
        )
    db.execute(
        """UPDATE sessions SET started_at = (SELECT min(at) FROM messages WHERE session = key),
                               ended_at = (SELECT max(at) FROM messages WHERE session = key)
           WHERE id = ?""",
        [session_id],
    )
    rows = db.execute("SELECT project_id, family FROM claims WHERE session_id IS ?", [session_id])
    return {Fold(*row) for row in rows}


def _redate_pauses(db: Db, now: Millis, limit: Millis) -> None:
    """One that is open holds from now on. One that has ended holds no longer."""
    db.execute("DELETE FROM pauses WHERE start > ? AND end IS NOT NULL", [limit])
    db.execute("UPDATE pauses SET end = max(start, ?) WHERE end > ?", [now, limit])
    db.execute("UPDATE OR REPLACE pauses SET start = ? WHERE start > ?", [now, limit])


def _rewind_key(session_id: str | None, position: int, at: Millis) -> str:
    return f"rewind {session_id} {position} {at}"


def _remember(db: Db, given: dict[str, Millis]) -> None:
    state.put(db, REDATED, given | state.get(db, REDATED, {}))
